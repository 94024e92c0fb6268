// Hand-written derivatives. An active call of a function that has a rule becomes the rule's code, and a `with_rule`
// that tells the transforms which closure is the derivative of which values:
//
//                                %value, %pullback = (the body of the rule, on %x)
//   %y = apply %f, %x     =>     %y = with_rule [vjp] %pullback, %value, %x
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Emits the code of a rule that serves `mode`, and a `with_rule`, in place of a call. Gives the results.
Values expandRule(Differentiator& differentiator, Builder& builder, const Inst& call, const Indices& activeArguments,
                  DerivativeKind mode);

/// Applies the closure of the `with_rule` `use`. A linear one runs as its own JVP, in which a zero tangent stays zero
/// even where its slope is infinite or NaN.
Values applyRule(Builder& builder, const Inst& use, Value* closure, ValueSpan tangents);

/// Applies the transpose of a linear closure, as its VJP at `zeros`.
Values applyTranspose(Builder& builder, Value* closure, ValueSpan zeros, ValueSpan tangents);

/// The function's rules that cover these parameters: first those of the wanted mode, and among them the narrowest.
std::vector<const Rule*> rulesCovering(const Function& function, const Indices& parameters, DerivativeKind mode);

/// The parameters that the rule's closure takes or gives a tangent for.
Indices coveredParameters(const Function& function, const Rule& rule);

} // namespace talus::autodiff
