#include "passes/opt/OptimizerPasses.h"

#include "passes/opt/FunctionPasses.h"
#include "passes/opt/Rewriting.h"

namespace talus {
namespace {

constexpr unsigned mostRounds = 4;

bool runAndSimplify(Transform transform, Function& function, EffectAnalysis& effects) {
  // Summarized now, since a transform takes the body apart.
  effects.of(function);
  if (!transform(function, effects)) return false;
  simplifyFunction(function, effects);
  return true;
}

} // namespace

bool optimizeLoops(Function& function, EffectAnalysis& effects) {
  unsigned round = 0;
  for (; round < mostRounds; ++round) {
    bool changed = false;
    for (Transform transform :
         {hoistInvariants, countLoops, convertIfs, canonicalizeLoops, fuseLoops, unrollLoops, scalarizeArrays})
      changed |= runAndSimplify(transform, function, effects);
    if (!changed) break;
  }
  return round > 0;
}

bool transformFunctions(Module& module, const PassOptions& options, Transform transform) {
  EffectAnalysis effects(options.trapsNans);
  bool changed = false;
  for (Function* function : structuredFunctions(module)) changed |= runAndSimplify(transform, *function, effects);
  return changed;
}

} // namespace talus
