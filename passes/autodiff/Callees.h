// Finds the derivatives of calls whose code is not at hand: in a witness, or in a differentiable function value.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// The JVP or VJP of a callee, and what it takes tangents or adjoints for, which may be more than was asked.
/// Or its trace, whose `function` is null for a function value and for a witness that has none.
struct ForeignDerivative {
  Value* function;
  Selection selection;
};

/// The direct callee, if this module has its body or a rule for it. Otherwise null.
Function* localCallee(const Inst& call);

/// Emits the lookup for an `apply` that has no `localCallee`. `callee` stands for the call's own in the new code.
ForeignDerivative lookUpDerivative(Differentiator& differentiator, Builder& builder, const Inst& call, Value* callee,
                                   const Indices& activeArguments, DerivativeKind kind);

/// Throws the obstacle for an instruction that makes, or calls, a function value that varies.
[[noreturn]] void refuseFunctionValue(const Inst& inst, const Activity& activity);
/// Throws the obstacle for an active instruction that has no derivative. Only TIL that was written by hand has one.
[[noreturn]] void refuseInstruction(const Inst& inst);

/// Runs `make`, noting the call in any obstacle.
template <class Make> decltype(auto) throughCall(const Inst& call, const Function& callee, Make make) {
  try {
    return make();
  } catch (Obstacle& obstacle) {
    obstacle.passThroughCall(call.location, hasVisibleSource(callee) ? std::string_view(callee.sourceName) : "");
    throw;
  }
}

} // namespace talus::autodiff
