#include "ir/Views.h"

namespace talus {

Access::Access(const Inst& inst) {
  auto read = [&](const auto& fields, Value* part) {
    base = fields.base;
    path = fields.path;
    subscripts = fields.subscripts;
    element = part;
  };
  if (auto update = inst.match<op::Update>()) {
    read(*update, update->element);
  } else if (auto take = inst.match<op::Take>()) {
    read(*take, inst.results.back());
  } else {
    read(inst.as<op::Extract>(), inst.result());
  }
}

Call::Call(const Inst& inst)
    : callee(inst.operands.front()), arguments(ValueSpan(inst.operands).subspan(1, callee->type.parameters().size())) {
  if (inst.op == Op::Apply) return;
  if (auto jvp = inst.match<op::Jvp>()) {
    tangents = jvp->tangents;
    wrt = jvp->wrt;
  } else if (auto series = inst.match<op::TaylorSeries>()) {
    tangents = series->tangents;
    wrt = series->wrt;
  } else if (auto vjp = inst.match<op::Vjp>()) {
    tangents = vjp->seeds;
    wrt = vjp->wrt;
  } else if (auto trace = inst.match<op::Trace>()) {
    tangents = trace->nodes;
    wrt = trace->wrt;
  } else if (auto forward = inst.match<op::TapedApply>()) {
    wrt = forward->wrt;
  } else if (auto reverse = inst.match<op::TapedVjp>()) {
    tangents = reverse->seeds;
    wrt = reverse->wrt;
  } else if (auto query = inst.match<op::CanDifferentiate>()) {
    wrt = query->wrt;
  }
}

Operation withCallee(const Inst& call, Value* callee, ValueSpan arguments) {
  Values operands = joined({&callee, 1}, arguments);
  append(operands, ValueSpan(call.operands).subspan(1 + Call(call).arguments.size()));
  return call.withOperands(std::move(operands));
}

Loop::Loop(const Inst& inst) : isCounted(inst.op == Op::For), body(inst.body()) {
  carried = body.arguments;
  next = body.outputs();
  if (isCounted) {
    auto counted = inst.as<op::For>();
    begin = counted.begin;
    end = counted.end;
    initial = counted.initial;
    index = carried.front();
    carried = carried.subspan(1);
  } else {
    initial = inst.as<op::While>().initial;
    again = next.front();
    next = next.subspan(1);
  }
}

TapeAccess::TapeAccess(const Inst& inst) {
  auto read = [&](const auto& fields, ValueSpan values) {
    tape = fields.tape;
    index = fields.index;
    layout = fields.layout;
    record = values;
  };
  if (auto store = inst.match<op::TapeStore>()) {
    read(*store, store->record);
  } else {
    read(inst.as<op::TapeLoad>(), inst.results);
  }
}

} // namespace talus
