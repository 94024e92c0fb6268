#include "passes/autodiff/reverse/Recomputing.h"

#include "passes/autodiff/Callees.h"
#include "passes/autodiff/reverse/LoopShapes.h"
#include "passes/autodiff/reverse/Sweep.h"
#include "passes/opt/FunctionFacts.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

bool changesLittle(const Block& block, EffectAnalysis& effects, bool isInLoop = false) {
  return std::ranges::all_of(block.insts, [&](const Inst* inst) {
    if (changesAnArray(*inst) || inst->op == Op::MatrixProduct) return !isInLoop && inst->op != Op::MatrixProduct;
    const Function* callee = transparentCallee(*inst);
    if (callee && std::ranges::any_of(callee->results, &Type::isArray))
      return !isInLoop && !effects.isRecursive(*callee) && changesLittle(callee->entry(), effects);
    return std::ranges::all_of(inst->regions, [&](const Region& region) {
      return changesLittle(*region.front(), effects, isInLoop || isLoop(*inst));
    });
  });
}

/// Whether each array that it takes over has a loop that surely goes through its elements.
bool coversItsArrays(const Function& function) {
  ArrayCounts counts(function);
  return std::ranges::all_of(pick(function.entry().arguments, ownedArrays(function.type())), [&](Value* array) {
    auto covers = [&](const Inst* inst) { return isLoop(*inst) && coversArray(*inst, array, counts); };
    return array->type.element().isTrivial() && std::ranges::any_of(function.entry().insts, covers);
  });
}

/// Runs the VJP of a trial (see WorkCounter.h) with the size of the arrays as its budget. If that runs out, it undoes
/// the trial, and calls the function itself.
///
///   (arguments) -> (results, the trial's tape, whether it gave up, and if so copies of the owned arrays)
Function& buildAttempt(Differentiator& differentiator, Function& callee, SplitVjp trial) {
  Indices owned = ownedArrays(callee.type());
  std::vector<Type> results = callee.results;
  results.insert(results.end(), {Type::tape(), Type::boolean()});
  for (int position : owned) results.push_back(callee.parameters[position].type);
  Type type = Type::function(FunctionKind::Thin, callee.parameters, results);
  Function& attempt = differentiator.createFunction(trial.forward->name + ".attempt", type, callee);
  attempt.neverInline = true;

  Builder builder(attempt, attempt.entry());
  Values arguments = attempt.entry().arguments;
  Value* budget = Sizes::guess(builder, pick(arguments, owned));
  Value* mark = builder.value(op::TapeMark{}, Type::tape());
  Values outputs = builder.call(*trial.forward, joined(arguments, {&budget, 1}));
  size_t count = callee.results.size();
  Value* tape = outputs[count + 1];
  auto undo = [&](Builder& inner) {
    Values earlier = inner.call(*trial.reverse, joined({&tape, 1}, pick(outputs, arrayPositions(callee.results))));
    inner.create(op::TapeRelease{mark});
    for (size_t i = 0; i < owned.size(); ++i) arguments[owned[i]] = earlier[i];
    Values plain = inner.call(callee, arguments);
    return joined(joined(plain, Values{inner.defaultOf(Type::tape()), inner.boolean(true)}), earlier);
  };
  auto keep = [&](Builder& inner) {
    Values kept = joined(slice(outputs, 0, count), Values{tape, inner.boolean(false)});
    for (int position : owned) kept.push_back(inner.defaultOf(callee.parameters[position].type));
    return kept;
  };
  builder.returnValues(builder.ifThenElse(builder.compare(Op::Less, outputs[count], builder.integer(0)), undo, keep));
  return attempt;
}

} // namespace

Undoing undoingOf(const Function& function, EffectAnalysis& effects) {
  if (changesLittle(function.entry(), effects)) return Undoing::Always;
  return effects.of(function).writes || coversItsArrays(function) ? Undoing::Never : Undoing::IfLight;
}

/// Makes the forward call an attempt, and gets its arrays back. Gives whether they were copied.
Value* Sweep::undoOrCopy(Builder& builder, Inst& inst, const Handover& undoing) {
  Function& callee = *Call(inst).direct();
  SplitVjp trial = differentiator.vjp(differentiator.trialCounter.counted(callee), {}, undoing);
  Function& attempt = buildAttempt(differentiator, callee, trial);
  Values laterVersions;
  for (Value* result : pick(inst.results, arrayPositions(callee.results)))
    laterVersions.push_back(rollback.versionOf(result));
  inst.set(&op::Apply::callee, primals.before(inst).functionRef(attempt));
  Values added;
  for (size_t i = callee.results.size(); i < attempt.results.size(); ++i)
    added.push_back(primals.adopt(function.addResult(inst, attempt.results[i])));
  primals.noteTapeUse();
  Values restored = primals.restore(added);
  Value* isCopied = restored[1];
  Values earlier = builder.ifThenElse(
      isCopied, [&](Builder&) { return slice(restored, 2); },
      [&](Builder& inner) { return inner.call(*trial.reverse, joined(slice(restored, 0, 1), laterVersions)); });
  takeUndone(inst, undoing, earlier);
  return isCopied;
}

/// The forward call stores only what it overwrites. The reverse code undoes the call, and then runs its VJP and the
/// reverse function of that, which undoes it once more.
void Sweep::recomputeByUndoing(Builder& builder, Inst& inst, const Selection& selection) {
  Function& callee = *Call(inst).direct();
  Values arguments = toValues(Call(inst).arguments);
  Handover handover{borrowedArrays(callee.type()), ownedArrays(callee.type())};
  Handover undoing{.undone = handover.undone};
  Values seeds = adjoints.ofEach(pick(inst.results, selection.results));
  size_t count = inst.results.size();
  primals.note(Treatment::RunAgain, inst);
  bool isRecorded = needsRecording(inst);
  Value* isCopied = nullptr;
  if (undoingOf(callee, differentiator.effects) == Undoing::Always) {
    SplitVjp logged = differentiator.vjp(callee, {}, undoing);
    splitCall(builder, inst, primals.before(inst).functionRef(*logged.forward), {}, undoing, logged.reverse);
  } else {
    isCopied = undoOrCopy(builder, inst, undoing);
  }
  if (selection.results.empty()) return;

  pullBack(builder, arguments, callee.type(), selection.parameters, [&](const Values& accumulators) {
    Values inputs = rollback.restore(builder, arguments);
    auto andUndo = [&](Builder& inner) {
      SplitVjp vjp = throughCall(inst, callee, [&] { return differentiator.vjp(callee, selection, handover); });
      Value* mark = inner.value(op::TapeMark{}, Type::tape());
      Values outputs = inner.call(*vjp.forward, inputs);
      Values operands = joined(joined({&outputs[count], 1}, pick(inputs, handover.kept)), joined(seeds, accumulators));
      Values results = inner.call(*vjp.reverse, joined(operands, pick(outputs, arrayPositions(callee.results))));
      inner.create(op::TapeRelease{mark});
      return results;
    };
    auto onCopies = [&](Builder& inner) {
      Function& sweeps =
          throughCall(inst, callee, [&]() -> Function& { return differentiator.bothSweeps(callee, selection); });
      Values outputs = inner.call(sweeps, joined(inputs, joined(seeds, accumulators)));
      return joined(slice(outputs, count), pick(inputs, handover.undone));
    };
    auto sweeps = [&] { return isCopied ? builder.ifThenElse(isCopied, onCopies, andUndo) : andUndo(builder); };
    Values results = isRecorded ? rerun(builder, inst, sweeps) : sweeps();
    takeUndone(inst, handover, results);
    return results;
  });
}

} // namespace talus::autodiff
