// The reverse of a `@checkpoint` loop. Its body becomes a function, `step`, which runs on the schedule of Schedule.cpp.
//
// Each step of that schedule copies the state. If a pass changes only a few elements of a long array, the copy would
// cost far more than the pass. So a step is then a *block*: as many passes as do one state's size of work. A block is
// reversed like any loop, and its tape is no larger than a state, since no instruction stores more than it costs.
#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/autodiff/Outline.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Reruns.h"
#include "passes/autodiff/reverse/Schedule.h"
#include "passes/autodiff/reverse/Sweep.h"

#include <limits>

namespace talus::autodiff {
namespace {

/// Steps of one pass each. The state is the carried values. The adjoints are those of the state, and then those of the
/// captures: arrays to add to, and running sums of scalars.
class Passes : public Steps {
public:
  /// `begin` is null for a `while`, whose `end` is its number of passes. If the loop may call C, a pass must replay the
  /// calls that it made the first time. So if `isRecorded`, the state ends with the position in the recording.
  Passes(Differentiator& differentiator, const Inst& loop, Function& step, const Selection& selection, Value* begin,
         Value* end, Values captures, bool isRecorded)
      : differentiator(differentiator), loop(loop), step(step), selection(selection), begin(begin), end(end),
        captures(std::move(captures)), isRecorded(isRecorded), reruns(differentiator.module) {}

  Run advance(Builder& builder, Value* start, Value* stop, const Values& state, const Values& /*adjoints*/) override {
    return {builder.forLoop(start, stop, state, [&](Builder& inner, Value* pass, const Values& before) {
      return withPosition(inner, inner.call(step, startRun(inner, indexOf(inner, pass), before)));
    })};
  }

  Values reverse(Builder& builder, Value* pass, const Values& state, const Values& adjoints) override {
    Values arguments = startRun(builder, indexOf(builder, pass), state);
    return callSweeps(builder, differentiator.bothSweeps(step, selection), arguments, adjoints);
  }

  /// Gives the state after one pass, and then what its work leaves of the budget.
  Values advanceCounting(Builder& builder, Value* pass, const Values& state, Value* budget) {
    Values arguments = joined(startRun(builder, indexOf(builder, pass), state), {&budget, 1});
    Values results = builder.call(differentiator.workCounter.counted(step), arguments);
    return joined(withPosition(builder, slice(results, 0, step.results.size())), {&results.back(), 1});
  }

  /// Reverses the passes start ..< stop with a tape.
  Values reverseRange(Builder& builder, Value* start, Value* stop, const Values& state, const Values& adjoints) {
    Values bounds{start, stop};
    if (begin && loop.has(Reversed)) {
      bounds = {builder.subtract(end, stop), builder.subtract(end, start)};
    } else if (begin) {
      bounds = {builder.add(begin, start), builder.add(begin, stop)};
    }
    return callSweeps(builder, sweepsOfRange(), startRun(builder, bounds, state), adjoints);
  }

  Function& sweepsOfRange() {
    if (!range) range = &outlineRange();
    Selection shifted = selection;
    for (Indices* positions : {&shifted.parameters, &shifted.omissible})
      for (int& position : *positions) position += begin ? 1 : 2;
    return differentiator.bothSweeps(*range, shifted);
  }

private:
  /// Empty for a `while`.
  Values indexOf(Builder& builder, Value* pass) const {
    if (!begin) return {};
    return {loop.has(Reversed) ? builder.subtract(builder.subtract(end, builder.integer(1)), pass)
                               : builder.add(begin, pass)};
  }

  /// Gives the arguments for a run from this state.
  Values startRun(Builder& builder, const Values& indices, const Values& state) const {
    if (isRecorded) reruns.seek(builder, state.back());
    return joined(joined(indices, slice(state, 0, step.results.size())), captures);
  }

  Values withPosition(Builder& builder, Values carried) const {
    if (isRecorded) carried.push_back(reruns.position(builder));
    return carried;
  }

  Values callSweeps(Builder& builder, Function& sweeps, Values arguments, const Values& known) const {
    size_t firstCapture = selection.results.size();
    for (size_t i = 0; i < known.size(); ++i)
      if (i < firstCapture || known[i]->type.isArray()) arguments.push_back(known[i]);
    Values before = slice(builder.call(sweeps, arguments), step.results.size());
    for (size_t i = firstCapture; i < known.size(); ++i)
      if (!known[i]->type.isArray()) before[i] = differentiator.tangents.add(builder, known[i], before[i]);
    return before;
  }

  /// Like `step`, but it takes the two bounds of a `for` in place of one index.
  Function& outlineRange() const {
    std::vector<Parameter> parameters = step.parameters;
    parameters.insert(parameters.begin(), begin ? 1 : 2, {Type::integer()});
    Type type = Type::function(FunctionKind::Thin, parameters, step.results);
    Function& outlined = differentiator.createFunction(step.name + ".range", type, step);
    Builder builder(outlined, outlined.entry(), loop.location);
    const Values& inputs = outlined.entry().arguments;
    size_t carriedCount = step.results.size();
    auto pass = [&](Builder& inner, Value* index, Values arguments) {
      if (begin) arguments.insert(arguments.begin(), index);
      return Cloner().cloneBody(inner, step.entry(), joined(arguments, slice(inputs, 2 + carriedCount)));
    };
    Flags direction = loop.has(Reversed) ? Reversed : 0;
    builder.returnValues(builder.forLoop(inputs[0], inputs[1], slice(inputs, 2, carriedCount), pass, direction));
    differentiator.tidy(outlined);
    return outlined;
  }

  Differentiator& differentiator;
  const Inst& loop;
  Function& step;
  const Selection& selection;
  Value* begin;
  Value* end;
  Values captures;
  bool isRecorded;
  Reruns reruns;
  Function* range = nullptr;
};

/// Steps of one block each. Where a block ends follows from the state at its start, so no list of them is kept, and
/// their number is learnt on the way. The state begins with the number of its pass, and the adjoints begin with that of
/// the first pass that is reversed already.
class Blocks : public Steps {
public:
  Blocks(Sizes& sizes, Passes& passes) : sizes(sizes), passes(passes) {}

  Run advance(Builder& builder, Value* start, Value* stop, const Values& state, const Values& adjoints) override {
    Value* end = adjoints.front();
    // The loop carries the number of the next block, and the state.
    auto runIfAny = [&](Builder& body, Value* block, const Values& carried) {
      Values before = slice(carried, 1);
      return body.ifThenElse(
          body.compare(Op::Less, before.front(), end),
          [&](Builder& inner) {
            Value* next = inner.add(block, inner.integer(1));
            return joined({&next, 1}, runBlock(inner, before, end));
          },
          [&](Builder&) { return carried; });
    };
    Values results = builder.forLoop(start, stop, joined({&start, 1}, state), runIfAny);
    Values after = slice(results, 1);
    return {after, builder.compare(Op::Equal, after.front(), end), results.front()};
  }

  /// The last pass of a block went over the budget, perhaps far. So it is reversed alone, with no tape around it.
  Values reverse(Builder& builder, Value* /*block*/, const Values& state, const Values& adjoints) override {
    Value* first = state.front();
    Value* last = builder.subtract(adjoints.front(), builder.integer(1));
    Values before = slice(state, 1);
    Values known = slice(adjoints, 1);
    Values results = builder.ifThenElse(
        builder.compare(Op::Equal, first, last),
        [&](Builder& inner) { return passes.reverse(inner, last, before, known); },
        [&](Builder& inner) {
          Values beforeLast = passes.advance(inner, first, last, before, known).state;
          return passes.reverseRange(inner, first, last, before, passes.reverse(inner, last, beforeLast, known));
        });
    return joined({&first, 1}, results);
  }

private:
  Values runBlock(Builder& builder, const Values& state, Value* end) {
    Value* size = sizes.of(builder, state, builder.integer(std::numeric_limits<int64_t>::max()));
    Values results = builder.whileLoop(joined(state, {&size, 1}), [&](Builder& body, const Values& carried) {
      Value* pass = carried.front();
      Values after = passes.advanceCounting(body, pass, slice(carried, 1, state.size() - 1), carried.back());
      Value* next = body.add(pass, body.integer(1));
      Value* hasBudget = body.compare(Op::Less, body.integer(0), after.back());
      return joined(Values{body.binary(Op::And, hasBudget, body.compare(Op::Less, next, end)), next}, after);
    });
    results.pop_back();
    return results;
  }

  Sizes& sizes;
  Passes& passes;
};

/// Whether each pass surely allocates the array that it hands on, and so does as much work as a copy.
bool isMadeAnew(const Value* array) {
  while (const Inst* inst = array->def) {
    if (inst->op == Op::ArrayAllocate || inst->op == Op::ArrayRepeat || inst->op == Op::ArrayLiteral) return true;
    if (inst->op != Op::Update && inst->op != Op::MatrixProduct && !isLoop(*inst)) break;
    array = isLoop(*inst) ? Loop(*inst).initial[array->index] : changedInPlace(*inst);
  }
  return false;
}

} // namespace

/// It keeps at most `stateCount` states.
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
  selection = withOmissions(step, sources, selection);

  bool isCounted = inst.op == Op::For;
  Value* begin = isCounted ? primals.restore(Loop(inst).begin) : nullptr;
  Value* end = primals.restore(isCounted ? Loop(inst).end : countPasses(inst));
  bool isRecorded = needsRecording(inst);
  Passes passes(differentiator, inst, step, selection, begin, end, rollback.restore(builder, outlined.captures),
                isRecorded);
  bool keepsAnArray = std::ranges::any_of(step.entry().outputs(),
                                          [](Value* next) { return next->type.isArray() && !isMadeAnew(next); });
  // With a copy for each pass, a block's tape could hold many states.
  bool usesBlocks = keepsAnArray && !storesCopies(differentiator, passes.sweepsOfRange());

  Values known = adjoints.eachOrZero(builder, pick(inst.results, activeSlots));
  Values state = primals.restore(initial);
  if (isRecorded) state.push_back(builder.integer(0));
  Value* slots = primals.restore(stateCount);
  auto schedule = [&] {
    Value* count = isCounted ? builder.subtract(end, begin) : end;
    if (!usesBlocks) return reverseOnSchedule(differentiator.module, builder, passes, count, slots, state, known);
    Blocks blocks(differentiator.sizes, passes);
    state.insert(state.begin(), builder.integer(0));
    known.insert(known.begin(), count);
    return slice(reverseOnSchedule(differentiator.module, builder, blocks, count, slots, state, known), 1);
  };
  pullBack(builder, sources, step.type(), selection.parameters, [&](const Values& accumulators) {
    auto accumulator = accumulators.begin();
    for (Value* capture : pick(outlined.captures, activeCaptures))
      known.push_back(capture->type.isArray() ? *accumulator++ : builder.real(capture->type, 0));
    return rerun(builder, inst, schedule);
  });
}

} // namespace talus::autodiff
