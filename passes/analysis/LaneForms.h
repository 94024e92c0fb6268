// What the instructions that make a vector of lanes show of it.
#pragma once

#include "ir/Inst.h"

namespace talus {

/// How much greater each lane of an `Int` is than the one before, if that is a constant. A scalar has 0.
///
///   add (lane_splat %i), (multiply lane_indices, (lane_splat 3))      has the stride 3
std::optional<int64_t> laneStride(const Value* value);

/// Whether the subscript is a sum of which a loop's `index` is one term, so that it moves by one element in each pass.
bool stepsWith(const Value* subscript, const Value* index);

/// Up to this stride, it is quicker to move all that lies between the lanes than to reach each.
inline constexpr int64_t widestShuffledStride = 4;

/// Whether the mask is true in every lane, whatever the program's input.
bool isFullMask(const Value* mask);

} // namespace talus
