// The reverse of a `@checkpoint` loop. It keeps a stack of states, and reverses the last pass that is left by running
// forward from the newest one, saving states on the way where the binomial schedule says.
#include "ir/Views.h"
#include "passes/autodiff/Outline.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Reruns.h"
#include "passes/autodiff/reverse/Sweep.h"

namespace talus::autodiff {
namespace {

class Schedule {
public:
  /// Gives the state after one pass.
  using Advance = FunctionRef<Values(Builder&, Value* pass, const Values& state)>;
  /// Gives the adjoints before one pass.
  using Reverse = FunctionRef<Values(Builder&, Value* pass, const Values& state, const Values& adjoints)>;

  Schedule(Module& module, Value* slots, Advance advance, Reverse reverse)
      : module(module), slots(slots), advance(advance), reverse(reverse) {}

  Values emit(Builder& builder, Value* passes, const Values& state, const Values& adjoints) {
    stackCount = 1 + state.size();
    auto run = [&](Builder& inner) {
      Values initial{passes};
      for (Value* first : joined(Values{inner.integer(0)}, state))
        initial.push_back(inner.value(Op::ArrayLiteral, {first}, Type::array(first->type)));
      Values results = inner.whileLoop(joined(initial, adjoints), [&](Builder& body, const Values& carried) {
        Values next = step(body, carried[0], slice(carried, 1, stackCount), slice(carried, 1 + stackCount));
        return joined(Values{body.compare(Op::Less, body.integer(0), next[0])}, next);
      });
      return slice(results, 1 + stackCount);
    };
    return builder.ifThenElse(builder.compare(Op::Less, builder.integer(0), passes), run,
                              [&](Builder&) { return adjoints; });
  }

private:
  /// The first stack holds the pass at which each state was saved. Passes from `left` on are reversed already.
  Values step(Builder& builder, Value* left, const Values& stacks, const Values& adjoints) {
    Value* one = builder.integer(1);
    Value* depth = builder.count(stacks[0]);
    Value* top = builder.subtract(depth, one);
    Value* start = builder.elementAt(stacks[0], top);
    Value* last = builder.subtract(left, one);
    Value* stop = builder.add(start, stride(builder, builder.subtract(left, start), builder.subtract(slots, depth)));
    Values saved;
    for (size_t i = 1; i < stacks.size(); ++i) saved.push_back(builder.elementAt(stacks[i], top));
    Values state = builder.forLoop(start, stop, saved, advance);
    return builder.ifThenElse(
        builder.compare(Op::Equal, stop, last),
        [&](Builder& inner) {
          Values before = reverse(inner, last, state, adjoints);
          Values kept = inner.ifThenElse(
              inner.compare(Op::Equal, start, last), [&](Builder& done) { return popped(done, stacks); },
              [&](Builder&) { return stacks; });
          return joined(joined({&last, 1}, kept), before);
        },
        [&](Builder& inner) {
          Values next{left};
          Values entry = joined({&stop, 1}, state);
          for (size_t i = 0; i < stacks.size(); ++i) next.push_back(inner.binary(Op::ArrayAppend, stacks[i], entry[i]));
          return joined(next, adjoints);
        });
  }

  static Values popped(Builder& builder, Values stacks) {
    for (Value*& stack : stacks) stack = builder.unary(Op::ArrayDropLast, stack);
    return stacks;
  }

  /// How far to run before the next save. With a free slot for each pass, that is one pass.
  Value* stride(Builder& builder, Value* length, Value* free) {
    Type integer = Type::integer();
    Function& schedule = runtimeFunction(module, "talus_checkpoint_stride", {{integer}, {integer}}, integer);
    return builder.ifThenElse(
        builder.compare(Op::LessEqual, builder.subtract(length, builder.integer(2)), free),
        [&](Builder& inner) {
          Value* one = inner.integer(1);
          return Values{inner.select(inner.compare(Op::Equal, length, one), inner.integer(0), one)};
        },
        [&](Builder& inner) { return inner.call(schedule, Values{length, free}); })[0];
  }

  Module& module;
  Value* slots;
  Advance advance;
  Reverse reverse;
  size_t stackCount = 0;
};

} // namespace

bool Sweep::checkpointedLoop(Builder& builder, Inst& inst, Value* slots) {
  Outlined outlined = outlineStep(differentiator, function, inst);
  Function& step = *outlined.function;
  if (unrepeatableCall(step)) {
    explanation.remark(inst.location, "stores every pass despite '@checkpoint', as a second run could differ");
    return false;
  }
  explanation.remark(inst.location, "keeps checkpoints of this loop's state, and runs it again between them");
  Values initial = toValues(Loop(inst).initial);
  Indices activeSlots = activity.activeAmong(Loop(inst).carried);
  Indices activeCaptures = activity.activeAmong(outlined.captures);
  size_t firstCapture = inst.body().arguments.size();
  Selection selection{activity.activeAmong(inst.body().arguments), activeSlots};
  for (int position : activeCaptures) selection.parameters.push_back(static_cast<int>(firstCapture) + position);
  Function& sweeps = differentiator.bothSweeps(step, selection);

  bool isCounted = inst.op == Op::For;
  Value* begin = isCounted ? primals.restore(inst.operands[0]) : nullptr;
  Value* end = primals.restore(isCounted ? inst.operands[1] : countPasses(inst));
  Values captures = primals.restore(outlined.captures);
  auto argumentsOf = [&](Builder& inner, Value* pass, const Values& state) {
    Values index;
    if (isCounted)
      index = {inst.has(Reversed) ? inner.subtract(inner.subtract(end, inner.integer(1)), pass)
                                  : inner.add(begin, pass)};
    return joined(joined(index, state), captures);
  };
  auto advance = [&](Builder& inner, Value* pass, const Values& state) {
    return inner.call(step, argumentsOf(inner, pass, state));
  };
  // The adjoints are those of the state, then those of the captures: arrays to add to, and running sums of scalars.
  auto reverse = [&](Builder& inner, Value* pass, const Values& state, const Values& known) {
    Values arguments = argumentsOf(inner, pass, state);
    for (size_t i = 0; i < known.size(); ++i)
      if (i < activeSlots.size() || known[i]->type.isArray()) arguments.push_back(known[i]);
    Values before = slice(inner.call(sweeps, arguments), state.size());
    for (size_t i = activeSlots.size(); i < known.size(); ++i)
      if (!known[i]->type.isArray()) before[i] = differentiator.tangents.add(inner, known[i], before[i]);
    return before;
  };

  Values sources = joined(slice(inst.operands, isCounted ? 1 : 0, firstCapture), outlined.captures);
  Values known = adjoints.eachOrZero(builder, pick(inst.results, activeSlots));
  Values state = primals.restore(initial);
  Schedule schedule(differentiator.module, primals.restore(slots), advance, reverse);
  pullBack(builder, sources, step.type(), selection.parameters, [&](const Values& accumulators) {
    auto accumulator = accumulators.begin();
    for (Value* capture : pick(outlined.captures, activeCaptures))
      known.push_back(capture->type.isArray() ? *accumulator++ : builder.real(capture->type, 0));
    return rerun(builder, step,
                 [&] { return schedule.emit(builder, isCounted ? builder.subtract(end, begin) : end, state, known); });
  });
  return true;
}

} // namespace talus::autodiff
