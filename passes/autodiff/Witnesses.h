#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Checks each `@differentiable` function, and defines the witnesses of those, and of rules, that are public.
void defineWitnesses(Differentiator& differentiator, Diagnostics& diagnostics);

} // namespace talus::autodiff
