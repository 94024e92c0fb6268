// Reverse mode. The forward sweep runs the function and keeps what the reverse sweep needs. That one goes through the
// instructions backwards, and turns the adjoint of each result into those of the operands:
//
//   func @f(%x) {                 func @f.$vjp.p0.r0(%x) {             func @f.$vjp.p0.r0.reverse(%tape, %dy) {
//     %y = math [exp] %x            %y = math [exp] %x                   %y = tape_load %tape, 0
//                         =>        %tape = tape_allocate 1              %dx = scale %dy, %y
//                                   tape_store %tape, 0, %y              return %dx
//     return %y                     return %y, %tape, @….reverse       }
//   }                             }
//
// Where the seeds are known from the start, one function holds both sweeps, and stores only inside loops and calls.
//
// `Sweep` emits the reverse code, and `Adjoints` holds the sums so far. `Primals` notes in a `StoragePlan` the forward
// values that this code needs, and asks `StoragePolicy` which of them to store. They work inside the prepared copy of
// the function, whose own body becomes the forward sweep once the plan is applied. Both sweeps are then copied out.
#include "passes/autodiff/reverse/Reverse.h"

#include "passes/autodiff/Forward.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/Sweep.h"
#include "passes/autodiff/reverse/Unswitch.h"
#include "passes/opt/FunctionFacts.h"

namespace talus::autodiff {
namespace {

/// In instructions. A longer function gains little from having both sweeps in one, and may have its VJP already.
constexpr size_t longestMerged = 10'000;

/// Adds the seeds and accumulators to `inputs` as arguments, sweeps the whole body, and gives the adjoints. If
/// parameters are `undone`, it also takes the arrays that the function gave, and gives those parameters.
Values sweepFunction(Sweep& sweep, Function& function, const Selection& selection, Block& inputs,
                     const Indices& undone = {}) {
  Builder builder = sweep.primals.reverseBuilder();
  Block& body = function.entry();
  Values seeds;
  for (int result : selection.results) seeds.push_back(function.addArgument(inputs, function.results[result]));
  for (int position : selection.parameters) {
    if (!takesAccumulator(function.parameters[position])) continue;
    Value* accumulator = function.addArgument(inputs, function.parameters[position].type);
    if (contains(selection.omissible, position))
      sweep.adjoints.setOmissible(builder, body.arguments[position], accumulator);
    else
      sweep.adjoints.set(body.arguments[position], accumulator);
  }
  for (int result : undone.empty() ? Indices() : arrayPositions(function.results)) {
    Value* version = function.addArgument(inputs, function.results[result]);
    if (sweep.facts.moves(body.terminator(), result)) sweep.rollback.set(body.outputs()[result], version);
  }
  sweep.block(builder, body, pick(body.outputs(), selection.results), seeds);
  Values adjoints;
  for (int position : selection.parameters)
    adjoints.push_back(sweep.adjoints.orZero(builder, body.arguments[position]));
  for (int position : undone) adjoints.push_back(sweep.rollback.versionOf(body.arguments[position]));
  return adjoints;
}

void explainAndApply(Differentiator& differentiator, StoragePlan& plan, Function& function, const Function& original) {
  if (differentiator.options.explanation) differentiator.explanation.add(plan, original);
  applyPlan(plan, function, differentiator.layoutCount);
}

void finish(Differentiator& differentiator, Function& target, const Block& body, const Values& givenTests = {}) {
  Function draft{FunctionHeader(target)};
  adoptBody(draft, body, Unswitcher(givenTests));
  differentiator.tidy(draft);
  adoptBody(target, draft.entry());
}

/// Makes both sweeps from a call of the VJP and one of its reverse function.
void callBothSweeps(Function& target, SplitVjp vjp, const Indices& kept) {
  Builder builder(target, target.createEntry());
  ValueSpan inputs = target.entry().arguments;
  size_t count = vjp.forward->parameters.size();
  Value* mark = builder.value(op::TapeMark{}, Type::tape());
  Values results = builder.call(*vjp.forward, inputs.first(count));
  results.pop_back(); // The reverse function, which is known here.
  Value* tape = results.back();
  results.pop_back();
  Values operands = joined({&tape, 1}, pick(inputs, kept));
  append(results, builder.call(*vjp.reverse, joined(operands, inputs.subspan(count))));
  builder.create(op::TapeRelease{mark});
  builder.returnValues(results);
}

} // namespace

void buildVjp(Differentiator& differentiator, SplitVjp target, Function& original, const Selection& selection,
              const Handover& handover) {
  Prepared source = prepare(differentiator, original, selection, DerivativeKind::Vjp);
  Function& function = *source.function;
  Block& body = function.entry();
  Block& reverse = *function.createBlock({Type::tape()});
  Sweep sweep(differentiator, source, pick(body.arguments, handover.kept), /*isSplit=*/true, handover.undone);
  sweep.primals.enterSplit(body, reverse);
  for (int position : handover.kept)
    sweep.primals.provide(body.arguments[position], function.addArgument(reverse, function.parameters[position].type));
  Values adjoints = sweepFunction(sweep, function, selection, reverse, handover.undone);
  Builder(function, reverse).returnValues(adjoints);
  Value* reverseFunction = sweep.primals.atEnd().functionRef(*target.reverse);
  explainAndApply(differentiator, sweep.primals.plan, function, original);
  body.outputs().push_back(reverseFunction);
  finish(differentiator, *target.forward, body);
  finish(differentiator, *target.reverse, reverse, sweep.adjoints.givenTests());
}

void buildBothSweeps(Differentiator& differentiator, Function& target, Function& original, const Selection& selection) {
  if (!original.isDeclaration() && sizeOf(original.entry()) > longestMerged) {
    Indices kept = borrowedArrays(original.type());
    return callBothSweeps(target, differentiator.vjp(original, selection, {kept}), kept);
  }
  Prepared source = prepare(differentiator, original, selection, DerivativeKind::Vjp);
  Function& function = *source.function;
  Block& body = function.entry();
  Sweep sweep(differentiator, source, body.arguments, /*isSplit=*/false);
  sweep.primals.enterDirect(body, nullptr, /*freesTape=*/true);
  append(body.outputs(), sweepFunction(sweep, function, selection, body));
  explainAndApply(differentiator, sweep.primals.plan, function, original);
  finish(differentiator, target, body, sweep.adjoints.givenTests());
}

} // namespace talus::autodiff
