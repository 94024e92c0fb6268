// The reverse of a `@checkpoint` loop, which keeps a few of its states in place of a record for each pass. It emits:
//
//   stack = [(0, initial state)];  left = the number of passes
//   while left > 0 {
//     (start, state) = the top of the stack
//     stop = start + the stride that Griewank's binomial schedule gives for the slots that are free
//     run passes start ..< stop on state
//     if stop == left - 1 { run both sweeps of that pass;  pop if start == stop;  left -= 1 }
//     else { push (stop, state) }
//   }
#include "ir/RuntimeFunctions.h"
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

  /// Gives the adjoints before the first pass.
  Values emit(Builder& builder, Value* passes, const Values& state, const Values& adjoints) {
    // The loop carries the number of passes that are left, the stacks, and the adjoints.
    size_t stackCount = 1 + state.size();
    auto run = [&](Builder& inner) {
      Values initial{passes};
      for (Value* first : joined(Values{inner.integer(0)}, state))
        initial.push_back(inner.value(op::ArrayLiteral{{first}}, Type::array(first->type)));
      Values results = inner.whileLoop(joined(initial, adjoints), [&](Builder& body, const Values& carried) {
        Values next = step(body, carried.front(), slice(carried, 1, stackCount), slice(carried, 1 + stackCount));
        return joined(Values{body.compare(Op::Less, body.integer(0), next.front())}, next);
      });
      return slice(results, 1 + stackCount);
    };
    return builder.ifThenElse(builder.compare(Op::Less, builder.integer(0), passes), run,
                              [&](Builder&) { return adjoints; });
  }

private:
  /// The first stack holds the pass at which each state was saved, and each other one a part of that state. Passes from
  /// `left` on are reversed already.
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
          for (size_t i = 0; i < stacks.size(); ++i) next.push_back(inner.appended(stacks[i], entry[i]));
          return joined(next, adjoints);
        });
  }

  static Values popped(Builder& builder, Values stacks) {
    for (Value*& stack : stacks) stack = builder.withoutLast(stack);
    return stacks;
  }

  /// How far to run before the next save. With a free slot for each pass, that is one pass.
  Value* stride(Builder& builder, Value* length, Value* free) {
    return builder.ifThenElse(
        builder.compare(Op::LessEqual, builder.subtract(length, builder.integer(2)), free),
        [&](Builder& inner) {
          Value* one = inner.integer(1);
          return Values{inner.select(inner.compare(Op::Equal, length, one), inner.integer(0), one)};
        },
        [&](Builder& inner) {
          return Values{callRuntime(module, inner, RuntimeFunction::CheckpointStride, {length, free}).front()};
        })[0];
  }

  Module& module;
  Value* slots;
  Advance advance;
  Reverse reverse;
};

} // namespace

/// The body becomes a function, `step`. `Schedule` calls it to advance a state, and both sweeps of it to reverse a
/// pass. It keeps at most `stateCount` states.
void Sweep::checkpointedLoop(Builder& builder, Inst& inst, Value* stateCount) {
  Outlined outlined = outlineStep(differentiator, function, inst);
  Function& step = *outlined.function;
  primals.note(Treatment::Checkpointed, inst);
  Values initial = toValues(Loop(inst).initial);
  Indices activeSlots = activity.activeAmong(Loop(inst).carried);
  Indices activeCaptures = activity.activeAmong(outlined.captures);
  size_t firstCapture = inst.body().arguments.size();
  // The forward value behind each parameter of the step. The index is never selected.
  Values sources = joined(initial, outlined.captures);
  if (Value* index = Loop(inst).index) sources.insert(sources.begin(), index);
  Selection selection{activity.activeAmong(inst.body().arguments), activeSlots};
  for (int position : activeCaptures) selection.parameters.push_back(static_cast<int>(firstCapture) + position);
  Function& sweeps = differentiator.bothSweeps(step, selection);

  bool isCounted = inst.op == Op::For;
  Value* begin = isCounted ? primals.restore(Loop(inst).begin) : nullptr;
  Value* end = primals.restore(isCounted ? Loop(inst).end : countPasses(inst));
  Values captures = rollback.restore(builder, outlined.captures);
  // If the loop may call C, a pass must replay the calls that it made the first time. So the position in the recording
  // is saved as one more part of the state.
  bool isRecorded = needsRecording(inst);
  Reruns reruns(differentiator.module);
  auto startPass = [&](Builder& inner, Value* pass, const Values& state) {
    if (isRecorded) reruns.seek(inner, state.back());
    Values index;
    if (isCounted)
      index = {inst.has(Reversed) ? inner.subtract(inner.subtract(end, inner.integer(1)), pass)
                                  : inner.add(begin, pass)};
    return joined(joined(index, slice(state, 0, initial.size())), captures);
  };
  auto advance = [&](Builder& inner, Value* pass, const Values& state) {
    Values next = inner.call(step, startPass(inner, pass, state));
    if (isRecorded) next.push_back(reruns.position(inner));
    return next;
  };
  // The adjoints are those of the state, then those of the captures: arrays to add to, and running sums of scalars.
  auto reverse = [&](Builder& inner, Value* pass, const Values& state, const Values& known) {
    Values arguments = startPass(inner, pass, state);
    for (size_t i = 0; i < known.size(); ++i)
      if (i < activeSlots.size() || known[i]->type.isArray()) arguments.push_back(known[i]);
    Values before = slice(inner.call(sweeps, arguments), initial.size());
    for (size_t i = activeSlots.size(); i < known.size(); ++i)
      if (!known[i]->type.isArray()) before[i] = differentiator.tangents.add(inner, known[i], before[i]);
    return before;
  };

  Values known = adjoints.eachOrZero(builder, pick(inst.results, activeSlots));
  Values state = primals.restore(initial);
  if (isRecorded) state.push_back(builder.integer(0));
  Schedule schedule(differentiator.module, primals.restore(stateCount), advance, reverse);
  pullBack(builder, sources, step.type(), selection.parameters, [&](const Values& accumulators) {
    auto accumulator = accumulators.begin();
    for (Value* capture : pick(outlined.captures, activeCaptures))
      known.push_back(capture->type.isArray() ? *accumulator++ : builder.real(capture->type, 0));
    return rerun(builder, inst,
                 [&] { return schedule.emit(builder, isCounted ? builder.subtract(end, begin) : end, state, known); });
  });
}

} // namespace talus::autodiff
