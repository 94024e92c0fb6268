#pragma once

#include "passes/analysis/Effects.h"

namespace talus {

/// Writes the runtime's solves and Cholesky factors of a small, constant size as straight code.
bool expandSolves(Function& function, EffectAnalysis& effects);

} // namespace talus
