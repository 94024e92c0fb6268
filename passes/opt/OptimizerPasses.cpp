// Runs function passes, and defines `optimize-loops`. That one changes no TIL itself: it repeats the loop passes that
// prepare work for each other, as `count-loops` makes a `for`, which `unroll-loops` unrolls for `scalarize-arrays`.
#include "passes/opt/OptimizerPasses.h"

#include "ir/Views.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/SmallSolves.h"

namespace talus {
namespace {

constexpr unsigned mostRounds = 4;

bool runAndSimplify(Transform transform, Function& function, EffectAnalysis& effects) {
  // Makes the function's summary while its body is whole. A recursive call may ask for it halfway through the change.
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
    auto run = [&](std::initializer_list<Transform> transforms) {
      for (Transform transform : transforms) changed |= runAndSimplify(transform, function, effects);
    };
    run({expandSolves});
    bool hasLoops = false;
    walk(function, [&](const Inst& inst) { hasLoops |= isLoop(inst); });
    if (hasLoops)
      run({hoistInvariants, countLoops, convertIfs, canonicalizeLoops, fuseLoops, unrollLoops, scalarizeArrays});
    else
      run({convertIfs, scalarizeArrays});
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
