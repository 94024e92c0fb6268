// A `taped_apply` runs the VJP in an arena of its own, which its tape then owns. A `taped_vjp` runs the reverse
// function on that tape, as often as it likes, since reverse functions only borrow what they load.
//
//   %y, %tape = taped_apply %f, %x          %y, %tape = apply @f.$kept, %x
//   %dx = taped_vjp %f, %x, %dy, %tape      %dx = if tape_maker %tape is @f.$kept's {
//                                      =>     apply @f.$kept.reverse, %tape, %dy
//                                           } else {
//                                             apply @f.$kept.reverse, (the tape of a rerun of @f.$kept), %dy
//                                           }
//
// The second arm serves a pullback that was made in code that is differentiated again, where the tape is empty.
#include "passes/autodiff/KeptTapes.h"

#include "ir/Views.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Reruns.h"
#include "support/Hash.h"

namespace talus::autodiff {
namespace {

/// In instructions, with those of its callees.
constexpr int64_t longestRerun = 400;

/// Whether it is plain arithmetic of at most `room` instructions, which is reduced by that many.
bool isShort(const Function& function, int64_t& room) {
  bool isPlain = !function.isDeclaration() && function.rules.empty();
  walk(function, [&](const Inst& inst) {
    isPlain &= --room > 0 && !isLoop(inst) && inst.op != Op::MatrixProduct && inst.op != Op::ArrayRepeat;
    if (!isPlain || !isCall(inst.op)) return;
    const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
    isPlain = callee && isShort(*callee, room);
  });
  return isPlain;
}

/// A number for the forward sweep that no other has, in any module.
Value* makerOf(Builder& builder, const Function& forward) {
  // As many hexadecimal digits as surely fit an `Int`. The 1 in front keeps it from 0, which is an empty tape's.
  constexpr size_t digits = 15;
  return builder.integer(std::stoll("1" + hashText(forward.home + " " + forward.name).substr(0, digits), nullptr, 16));
}

void buildForward(Function& target, Function& vjp) {
  Builder builder(target, target.entry());
  Value* opening = builder.value(op::TapeOpen{}, Type::tape());
  Values results = builder.call(vjp, target.entry().arguments);
  results.pop_back(); // The reverse function, which is known.
  results.back() = builder.value(op::TapeKeep{opening, results.back(), makerOf(builder, target)}, Type::keptTape());
  builder.returnValues(results);
}

void buildReverse(Function& target, Function& reverse, bool mutes) {
  Builder builder(target, target.entry());
  Values arguments = target.entry().arguments;
  arguments.front() = builder.value(op::TapeRoot{{arguments.front()}}, Type::tape());
  Value* mark = builder.value(op::TapeMark{}, Type::tape());
  if (mutes) builder.create(op::BeginMute{});
  Values adjoints = builder.call(reverse, arguments);
  if (mutes) builder.create(op::EndMute{});
  builder.create(op::TapeRelease{mark});
  builder.returnValues(adjoints);
}

} // namespace

void markTransientTapes(Function& function) {
  ValueTable<bool> escapes;
  std::vector<Inst*> sweeps;
  walk(function, [&](Inst& inst) {
    if (inst.op == Op::TapedVjp) return sweeps.push_back(&inst);
    for (Value* operand : inst.operands)
      if (operand->type.is(TypeKind::KeptTape)) escapes[operand] = true;
  });
  for (Inst* sweep : sweeps) {
    Value* tape = sweep->as<op::TapedVjp>().tape;
    if (!tape->definedBy(Op::TapedApply) || escapes.lookup(tape)) continue;
    sweep->setFlag(Transient);
    tape->def->setFlag(Transient);
  }
}

bool keepsTape(Differentiator& differentiator, const Inst& taped, const Selection& selection) {
  Function& callee = *Call(taped).direct();
  // The optimizer inlines the sweeps of short code and merges what they share, which leaves the tape in registers.
  int64_t room = longestRerun;
  if (taped.has(Transient) && differentiator.options.optimize && isShort(callee, room)) return false;
  if (selection.results.empty() || differentiator.withoutKeptVjp.contains({&callee, selection})) return false;
  try {
    differentiator.transaction([&] {
      SplitVjp sweeps = differentiator.keptVjp(callee, selection);
      return std::vector{sweeps.forward, sweeps.reverse};
    });
  } catch (const Obstacle&) {
    // It is an error only if a `taped_vjp` needs the part that has no derivative.
    differentiator.withoutKeptVjp.insert({&callee, selection});
    return false;
  }
  return true;
}

SplitVjp buildKeptVjp(Differentiator& differentiator, const std::string& name, Function& original,
                      const Selection& selection) {
  // The reverse function is given the borrowed arrays again, so that the tape holds nothing of them.
  SplitVjp vjp = differentiator.vjp(original, selection, {.kept = borrowedArrays(original.type())});
  std::vector<Type> results = original.results;
  results.push_back(Type::keptTape());
  std::vector<Parameter> parameters = vjp.reverse->parameters;
  parameters.front() = {Type::keptTape()};
  SplitVjp kept{
      &differentiator.createFunction(name, Type::function(FunctionKind::Thin, original.parameters, results), original),
      &differentiator.createFunction(name + ".reverse",
                                     Type::function(FunctionKind::Thin, parameters, vjp.reverse->results), original)};
  // As a parameter, the tape outlives all that is loaded from it. And one copy of each sweep serves all calls.
  kept.forward->neverInline = kept.reverse->neverInline = true;
  buildForward(*kept.forward, *vjp.forward);
  buildReverse(*kept.reverse, *vjp.reverse, differentiator.effects.derivativeMayWrite(original));
  return kept;
}

Values lowerTapedApply(Differentiator& differentiator, Builder& builder, const Inst& inst, const Selection& selection) {
  Call call(inst);
  return builder.call(*differentiator.keptVjp(*call.direct(), selection).forward, call.arguments);
}

Values lowerTapedVjp(Differentiator& differentiator, Builder& builder, const Inst& inst, const Selection& selection) {
  Call call(inst);
  Function& callee = *call.direct();
  SplitVjp sweeps = differentiator.keptVjp(callee, selection);
  auto sweepBack = [&](Builder& inner, Value* tape) {
    Values arguments = joined({&tape, 1}, pick(call.arguments, borrowedArrays(callee.type())));
    append(arguments, pick(call.tangents, selection.results));
    for (int position : selection.parameters)
      if (takesAccumulator(callee.parameters[position]))
        arguments.push_back(differentiator.tangents.zeroLike(inner, call.arguments[position]));
    return inner.call(*sweeps.reverse, arguments);
  };
  Value* tape = inst.as<op::TapedVjp>().tape;
  Value* maker = builder.value(op::TapeMaker{{tape}}, Type::integer());
  Values outputs = builder.ifThenElse(
      builder.compare(Op::Equal, maker, makerOf(builder, *sweeps.forward)),
      [&](Builder& inner) { return sweepBack(inner, tape); },
      [&](Builder& inner) {
        Values rerun =
            rerunFor(differentiator, inner, inst, [&] { return inner.call(*sweeps.forward, call.arguments); });
        return sweepBack(inner, rerun.back());
      });
  Values adjoints;
  for (int position : call.wrt)
    adjoints.push_back(contains(selection.parameters, position)
                           ? outputs[placeOf(selection.parameters, position)]
                           : differentiator.tangents.zeroLike(builder, call.arguments[position]));
  return adjoints;
}

Values emitWithoutTape(Differentiator& differentiator, Builder& builder, const Inst& taped) {
  Call call(taped);
  if (taped.op == Op::TapedApply) {
    Operation apply(op::Apply{call.callee, call.arguments}, taped.flags & Repeated);
    Values results = builder.create(std::move(apply), call.callee->type.results())->results;
    results.push_back(builder.defaultOf(Type::keptTape()));
    return results;
  }
  std::vector<Type> types = call.callee->type.results();
  size_t count = types.size();
  for (Value* adjoint : taped.results) types.push_back(adjoint->type);
  return rerunFor(differentiator, builder, taped, [&] {
    return slice(builder.create(op::Vjp{call.callee, call.arguments, call.tangents, call.wrt}, types)->results, count);
  });
}

Values rerunFor(Differentiator& differentiator, Builder& builder, const Inst& tapedVjp, FunctionRef<Values()> emit) {
  const Function* callee = Call(tapedVjp).direct();
  if (callee && !differentiator.effects.derivativeMayWrite(*callee)) return emit();
  return Reruns(differentiator.module).rerun(builder, tapedVjp.as<op::TapedVjp>().recording, emit);
}

} // namespace talus::autodiff
