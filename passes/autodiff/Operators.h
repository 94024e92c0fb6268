// The instructions that ask for a derivative: `jvp`, `vjp` and `differentiable_function`.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

bool isOperator(const Inst& inst);

/// A `can_differentiate` of the original: true, but false in each derivative's copy of the code.
inline bool asksIfUndifferentiated(const Inst& inst) {
  return inst.op == Op::CanDifferentiate && inst.derivativeKind() == DerivativeKind::Original;
}

/// Emits calls of generated functions that do what the operator does, and gives its results.
/// `unused` marks results that may be left out.
Values lowerOperator(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst,
                     const std::vector<bool>& unused = {});

/// Emits the same call-like instruction on a new function that makes the call, for a callee with no `function_ref`.
Inst* withDirectCallee(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst);

/// The results of a `vjp` whose seeds are not known to be zero and which depend on what it differentiates.
Indices seededResults(Differentiator& differentiator, const Inst& vjp);

/// For each result of an instruction, whether nothing uses it.
class UnusedResults {
public:
  explicit UnusedResults(const Function& function);
  std::vector<bool> of(const Inst& inst) const;
  bool all(const Inst& inst) const;

private:
  ValueTable<bool> isUsed;
};

/// Makes the derivatives that an operator needs, and gives the functions that it will call.
std::vector<Function*> derivativesFor(Differentiator& differentiator, const Function& parent, const Inst& inst,
                                      const UnusedResults& unused);
/// The functions that any other instruction may run.
std::vector<Function*> functionsUsedBy(const Inst& inst);

} // namespace talus::autodiff
