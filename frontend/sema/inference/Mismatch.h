// What to say when a value has the wrong type.
#pragma once

#include "frontend/sema/inference/Inference.h"

namespace talus::sema {

/// Reports that a `from` cannot be a `to`, with advice. If `Solver::unmet` is set, it names that missing conformance
/// instead, so clear `unmet` before the attempt that failed.
void reportMismatch(Inference& inference, Location location, const Type* from, const Type* to);

} // namespace talus::sema
