// Runs the passes that work on one function at a time.
#pragma once

#include "passes/Passes.h"
#include "passes/analysis/Effects.h"

namespace talus {

/// Expects a simplified function, and leaves the clean-up to `simplify`.
using Transform = bool (*)(Function&, EffectAnalysis&);

/// Runs `transform` on each function, and simplifies those that it changed.
bool transformFunctions(Module& module, const PassOptions& options, Transform transform);
template <Transform transform> bool onEachFunction(Module& module, PassContext& context) {
  return transformFunctions(module, context.options, transform);
}

} // namespace talus
