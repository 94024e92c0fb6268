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

/// If a higher `order:` in another module would remove the obstacle, declares its witnesses, order by order, until
/// `retry` needs no more. The module is then fit only for reporting errors.
void assumeLackingOrders(Module& module, Obstacle obstacle, FunctionRef<void()> retry);
/// Makes such an obstacle ask for the highest order that has been assumed, or for `further` more than it lacks.
void askForWholeOrder(const Module& module, Obstacle& obstacle, unsigned further = 0);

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
