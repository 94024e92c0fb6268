#pragma once

#include "ir/Inst.h"

namespace talus {

/// The `checkpoint` that marks the loop with this body, or null. It may stand in an `if`, but not in an inner loop.
const Inst* checkpointOf(const Block& body);

} // namespace talus
