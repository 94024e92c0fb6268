// The instructions that ask for a derivative: `jvp`, `taylor_series`, `vjp`, `trace` and `make_differentiable`.
#pragma once

#include "ir/edit/Uses.h"
#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

bool isOperator(const Inst& inst);

/// Emits calls of generated functions that do what the operator does, and gives its results.
/// `unused` marks results that may be left out.
Values lowerOperator(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst,
                     const std::vector<bool>& unused = {});

/// For a call whose callee is a function value: the same call of a generated function, which takes that value as a last
/// argument and calls it. An operator then has a body to differentiate. Only the `function_ref` is emitted.
Operation withDirectCallee(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst);

/// The results of a `vjp` whose seeds are not known to be zero and which depend on what it differentiates.
Indices seededResults(Differentiator& differentiator, const Inst& vjp);

/// For each result of an instruction, whether nothing uses it.
class UnusedResults {
public:
  explicit UnusedResults(const Function& function) : uses(countUses(function)) {}
  std::vector<bool> of(const Inst& inst) const;
  bool all(const Inst& inst) const;

private:
  ValueTable<unsigned> uses;
};

/// Makes the derivatives that an operator needs, and gives the functions that it will call.
std::vector<Function*> derivativesFor(Differentiator& differentiator, const Function& parent, const Inst& inst,
                                      const UnusedResults& unused);
/// The functions that any other instruction may run.
std::vector<Function*> functionsUsedBy(const Inst& inst);

} // namespace talus::autodiff
