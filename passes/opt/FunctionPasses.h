// The optimizer's work on one structured, flattened function. Each gives whether it changed anything.
#pragma once

#include "passes/Passes.h"
#include "passes/analysis/Effects.h"

namespace talus {

/// `simplify`, the removal of dead code included. To work on many functions, share one analysis.
bool simplifyFunction(Function& function);
bool simplifyFunction(Function& function, EffectAnalysis& effects);
bool removeDeadCode(Function& function, EffectAnalysis& effects);

/// `resolve-closures` on the function and on the specializations that it needs.
bool resolveClosuresIn(Module& module, Function& function);

/// Inlines, simplifies, and runs the loop passes that suit code which may still be differentiated.
void optimizeFunction(Module& module, Function& function, const PassOptions& options);

} // namespace talus
