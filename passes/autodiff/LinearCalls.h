// Code for a function that is linear in some parameters and has a rule, such as an iterative solver.
//
// Derivatives call it with zeros, where conjugate gradients, for one, divide 0 by 0. Its result is then known to be
// zero, so these functions take only the shape from it.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Has the function's rules and results, but gives zeros if all of `linear` are zero.
Function& exactAtZero(Differentiator& differentiator, Function& function, const Indices& linear);

/// The differential of a call in the parameters `linear`, which is the function itself, with the other arguments bound.
Value* bindAllButLinear(Differentiator& differentiator, Builder& builder, Function& function, const Indices& linear,
                        ValueSpan arguments);

/// A pullback that gives zeros for zeros. It branches on its seeds, so it must not be differentiated.
Value* pullbackExactAtZero(Differentiator& differentiator, Builder& builder, const Function& owner, Value* pullback);

} // namespace talus::autodiff
