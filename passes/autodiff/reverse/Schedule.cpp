// Reverses a loop from a few of its states, in place of a record for each step. It emits:
//
//   stack = [(0, initial state)];  left = the number of steps
//   while left > 0 {
//     (start, state) = the top of the stack
//     stop = start + the stride that Griewank's binomial schedule gives for the slots that are free
//     run steps start ..< stop on state
//     if the loop ended on the way { left = its true number of steps }
//     else if stop == left - 1 { reverse that step;  pop if start == stop;  left -= 1 }
//     else { push (stop, state) }
//   }
#include "passes/autodiff/reverse/Schedule.h"

#include "ir/RuntimeFunctions.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {
namespace {

class Schedule {
public:
  Schedule(Module& module, Steps& steps, Value* slots) : module(module), steps(steps), slots(slots) {}

  Values emit(Builder& builder, Value* count, const Values& state, const Values& adjoints) {
    // The loop carries the number of steps that are left, the stacks, and the adjoints.
    size_t stackCount = 1 + state.size();
    auto run = [&](Builder& inner) {
      Values initial{count};
      for (Value* first : joined(Values{inner.integer(0)}, state))
        initial.push_back(inner.value(op::ArrayLiteral{{first}}, Type::array(first->type)));
      Values results = inner.whileLoop(joined(initial, adjoints), [&](Builder& body, const Values& carried) {
        Values next = turn(body, carried.front(), slice(carried, 1, stackCount), slice(carried, 1 + stackCount));
        return joined(Values{body.compare(Op::Less, body.integer(0), next.front())}, next);
      });
      return slice(results, 1 + stackCount);
    };
    return builder.ifThenElse(builder.compare(Op::Less, builder.integer(0), count), run,
                              [&](Builder&) { return adjoints; });
  }

private:
  /// The first stack holds the step at which each state was saved, and each other one a part of that state. Steps from
  /// `left` on are reversed already.
  Values turn(Builder& builder, Value* left, const Values& stacks, const Values& adjoints) {
    Value* one = builder.integer(1);
    Value* depth = builder.count(stacks[0]);
    Value* top = builder.subtract(depth, one);
    Value* start = builder.elementAt(stacks[0], top);
    Value* stop = builder.add(start, stride(builder, builder.subtract(left, start), builder.subtract(slots, depth)));
    Values saved;
    for (size_t i = 1; i < stacks.size(); ++i) saved.push_back(builder.elementAt(stacks[i], top));
    Steps::Run run = steps.advance(builder, start, stop, saved, adjoints);
    auto goOn = [&](Builder& inner) { return reverseOrSave(inner, start, stop, left, stacks, run.state, adjoints); };
    if (!run.hasEnded) return goOn(builder);
    return builder.ifThenElse(
        run.hasEnded, [&](Builder&) { return joined(joined({&run.trueCount, 1}, stacks), adjoints); }, goOn);
  }

  Values reverseOrSave(Builder& builder, Value* start, Value* stop, Value* left, const Values& stacks,
                       const Values& state, const Values& adjoints) {
    Value* last = builder.subtract(left, builder.integer(1));
    return builder.ifThenElse(
        builder.compare(Op::Equal, stop, last),
        [&](Builder& inner) {
          Values before = steps.reverse(inner, last, state, adjoints);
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

  /// How far to run before the next save. With a free slot for each step, that is one step.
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
  Steps& steps;
  Value* slots;
};

} // namespace

Values reverseOnSchedule(Module& module, Builder& builder, Steps& steps, Value* count, Value* slots,
                         const Values& state, const Values& adjoints) {
  return Schedule(module, steps, slots).emit(builder, count, state, adjoints);
}

} // namespace talus::autodiff
