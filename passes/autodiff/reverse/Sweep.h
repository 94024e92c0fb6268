#pragma once

#include "passes/analysis/ArrayCounts.h"
#include "passes/autodiff/Prepare.h"
#include "passes/autodiff/reverse/Adjoints.h"
#include "passes/autodiff/reverse/Rollback.h"

namespace talus::autodiff {

/// Walks a function backwards and emits the code that turns the adjoints of results into those of operands.
class Sweep {
public:
  /// If `isSplit`, the reverse code goes into a function of its own, which is passed only the `givenParameters`.
  Sweep(Differentiator& differentiator, const Prepared& source, Values givenParameters, bool isSplit,
        const Indices& undoneParameters = {});

  /// Reverses the block of the innermost frame, whose `outputs` have these adjoints. A seed may be null.
  void block(Builder& builder, Block& forward, const Values& outputs, const Values& seeds);

private:
  Differentiator& differentiator;
  Function& function;
  const Activity& activity;
  const ConstantZeros& zeros;

public:
  BodyFacts facts;
  StoragePolicy policy;
  UndoneArrays undone;
  Primals primals;
  Adjoints adjoints;
  Rollback rollback;

private:
  bool canDelay(const Inst& inst) { return !undone.areChangedBy(inst) && primals.canDelay(inst); }
  void instruction(Builder& builder, Inst& inst);
  void arithmetic(Builder& builder, const Inst& inst);
  void select(Builder& builder, const Inst& inst);

  // Arrays
  void update(Builder& builder, const Inst& inst);
  void take(Builder& builder, const Inst& inst);
  void appendElement(Builder& builder, const Inst& inst);
  void dropLast(Builder& builder, const Inst& inst);
  void repeat(Builder& builder, const Inst& inst);
  void literal(Builder& builder, const Inst& inst);
  void matrixProduct(Builder& builder, const Inst& inst);
  Value* distribute(Builder& builder, Value* element, Value* adjoint, const Indices& path, Value* index, bool mayTake);
  Value* zeroOfElement(Builder& builder, const Inst& inst, const Indices& path, Value* index);

  // Control flow. `slots` are the positions of a loop's active carried values. `roots` hold the adjoints of the active
  // values that the regions use from outside.
  void branch(Builder& builder, Inst& inst);
  Values undoneIn(const Inst& branch);
  void delayedBranch(Builder& builder, Inst& inst, const Values& roots);
  void loop(Builder& builder, Inst& inst);
  void fusedLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots);
  /// Gives false, and does nothing, for a loop that it does not suit.
  bool rerunPasses(Builder& builder, Inst& inst, const Values& roots);
  Values reverseAgain(Inst& again, const Values& roots, const Values& seeds, const Values& copied,
                      const Values& discarded);
  /// A reverse loop of its own, which reads what the forward one stored.
  void separateLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots);
  Values storedLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots, const Values& initial);
  Values reversePass(Builder& builder, const Inst& inst, const Indices& slots, const Values& roots, ValueSpan carried);
  void passVersions(const Inst& inst, ValueSpan passed, const Indices& positions, ValueSpan versions);
  Carried carryForward(Inst& loop, Value* initial);
  Value* countPasses(Inst& loop);
  void checkpointedLoop(Builder& builder, Inst& inst, Value* stateCount);

  // Calls
  void call(Builder& builder, Inst& inst);
  Handover handoverFor(const Inst& inst);
  void takeUndone(const Inst& inst, const Handover& handover, ValueSpan results);
  void recomputeByUndoing(Builder& builder, Inst& inst, const Selection& selection);
  Value* undoOrCopy(Builder& builder, Inst& inst, const Handover& undoing);
  void splitCall(Builder& builder, Inst& inst, Value* vjp, const Selection& selection, const Handover& handover,
                 Function* knownReverse = nullptr);
  void rule(Builder& builder, const Inst& inst);
  void reverseOperator(Builder& builder, const Inst& inst);
  void parallelMap(Builder& builder, Inst& inst);
  Indices seededResults(ValueSpan results) const;
  /// The selection, for a callee of this module whose accumulators `pullBack` may omit.
  Selection withOmissions(const Function& callee, ValueSpan arguments, Selection selection);
  /// Gives `run` the accumulators of the selected arguments, and adds the adjoints that it returns.
  /// Two arguments may be parts of one array, whose adjoint can be lent only once. If `isRepeatable`, it then runs once
  /// for each of them, with scratch for the other. Otherwise the second gets a zero array, which costs its size.
  void pullBack(Builder& builder, ValueSpan arguments, Type callee, const Indices& selected,
                FunctionRef<Values(const Values& accumulators)> run, bool isRepeatable = false);
  /// `emit` adds code that does the work of the forward `inst` again. This wraps both as Reruns.h says, if need be.
  Values rerun(Builder& builder, const Inst& inst, FunctionRef<Values()> emit);
  bool needsRecording(const Inst& inst);

  /// The loops around the instruction that is being reversed, and itself if it is one.
  std::vector<const Inst*> loops;
  /// Whether one of them runs each pass forward and backward at once.
  bool isInFusedPass = false;
  std::optional<ArrayCounts> counts;
};

} // namespace talus::autodiff
