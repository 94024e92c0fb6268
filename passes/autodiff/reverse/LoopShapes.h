// Recognizes the loops whose reverse can be simpler than storing each pass and running them all backwards.
#pragma once

#include "passes/analysis/Affine.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/autodiff/Activity.h"
#include "passes/autodiff/reverse/BodyFacts.h"

namespace talus::autodiff {

/// How a value that a `for` carries changes, if it is a counter and the loop counts upwards.
std::optional<Counter> counterOf(const Inst& loop, const Value* carried, const BodyFacts& facts);

/// Whether the loop only adds terms to its active values, so that their adjoints are the same in each pass.
bool isSumOfTerms(const Inst& loop, const Activity& activity);
/// Whether the reverse of a `for` may take its passes in any order.
bool hasIndependentPasses(const Inst& loop, const Activity& activity, const BodyFacts& facts);

/// Whether the loop runs to about the array's count.
bool coversArray(const Inst& loop, Value* array, const ArrayCounts& counts);

} // namespace talus::autodiff
