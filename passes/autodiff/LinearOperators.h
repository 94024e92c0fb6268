// The operators in the closures that `pullback` and `differential` give: a `taped_vjp`, and a `jvp [repeated]`. At a
// constant point each is linear, and so is its own derivative. This file keeps rules that call them from doubling the
// work with each layer of such rules.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Whether it is such an operator, and may run twice with no effect.
bool isLinearOperator(const Inst& inst, EffectAnalysis& effects);

/// Whether it is a `jvp` that needs only the tangents of code that holds such an operator, as the use of a rule is.
bool wantsTangentsOnly(const Inst& inst, const std::vector<bool>& unused, EffectAnalysis& effects);

/// Makes (arguments, tangents) -> the tangent of each result.
Function& buildTangentsOnly(Differentiator& differentiator, const std::string& name, Function& original,
                            const Selection& selection);

/// In a JVP, takes the value of a `valueWithDifferential` from the call of its differential, so that f runs once:
///
///   %y, %unused = taped_apply %f, %x
///   %z, %dy = jvp [repeated] %f, %x, %dx      =>      %y, %dy = jvp %f, %x, %dx
void shareRunsOfDifferentials(Differentiator& differentiator, Function& jvp);

} // namespace talus::autodiff
