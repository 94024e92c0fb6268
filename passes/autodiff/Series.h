#pragma once

#include "ir/Builder.h"

namespace talus::autodiff {

/// The Taylor coefficients 1…k of a value; for k = 1, its tangent. A null one is known to be zero.
using Series = Values;

/// The sum of two tangents, either of which may be null.
Value* addTangents(Builder& builder, Value* left, Value* right);

/// The series of the result of `inst`, which `hasSlopes` and has been emitted already, from those of its operands.
/// If `summed`, the products of first coefficients are averaged over lanes, so that second ones need no lanes.
/// `mayBeCutOff` gives that field of the `Partial` by an operand.
Series seriesOfArithmetic(Builder& builder, const Inst& inst, const std::vector<Series>& operands, bool summed,
                          FunctionRef<bool(size_t)> mayBeCutOff);

} // namespace talus::autodiff
