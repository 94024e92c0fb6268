#pragma once

#include "ir/Builder.h"

namespace talus {

/// Emits the loop that a `lane_map` means, and gives its results.
Values emitLanesAsLoop(Builder& builder, const Inst& laneMap);

} // namespace talus
