// The passes that only `-O` runs. Each gives whether it changed anything.
#pragma once

#include "passes/Passes.h"
#include "passes/analysis/Effects.h"

namespace talus {

/// Replaces reads of constant globals, and flags as `repeated` the other reads that cannot come too early.
bool propagateGlobals(Module& module, PassContext& context);
/// Gives a private function the `Int` and `Bool` constants that all its callers pass.
bool propagateArguments(Module& module, PassContext& context);
/// Removes the unused parameters and results of private functions.
bool pruneSignatures(Module& module, PassContext& context);
/// Removes from tape records the fields that are never loaded, or that hold one value which is still at hand.
bool pruneTapes(Module& module, PassContext& context);
/// Cuts very long blocks into functions, since LLVM's time grows faster than a function does.
bool outlineLongBlocks(Module& module, PassContext& context);

/// Expects a simplified function, and leaves the clean-up to `simplify`.
using Transform = bool (*)(Function&, EffectAnalysis&);

// These keep every derivative.

/// Turns a `while` that counts into a `for`.
bool countLoops(Function& function, EffectAnalysis& effects);
/// Computes from the index what a `for` carried along: counters, and the place of the next `append`.
bool canonicalizeLoops(Function& function, EffectAnalysis& effects);
/// Turns an `if` with short, pure arms into `select`s.
bool convertIfs(Function& function, EffectAnalysis& effects);
/// Moves pure scalar instructions out of the loops that do not change them.
bool hoistInvariants(Function& function, EffectAnalysis& effects);
/// Unrolls short loops of constant length in full.
bool unrollLoops(Function& function, EffectAnalysis& effects);
/// Keeps the elements of short arrays of constant length in values of their own.
bool scalarizeArrays(Function& function, EffectAnalysis& effects);
/// Computes the elements of a temporary array where they are read.
bool fuseLoops(Function& function, EffectAnalysis& effects);
/// All of the above, in rounds.
bool optimizeLoops(Function& function, EffectAnalysis& effects);

// These suit only code that will not be differentiated again.

/// Runs the inner loops of several iterations side by side, where each would wait for its own additions.
bool interleaveLoops(Function& function, EffectAnalysis& effects);
/// Checks the whole range of an innermost loop's subscripts before it starts.
bool hoistChecks(Function& function, EffectAnalysis& effects);
/// Makes an innermost loop carry the one row or element that it touches, in place of the whole array.
bool promoteParts(Function& function, EffectAnalysis& effects);
/// Moves all but one run of reorderable additions to an array to after an innermost loop.
bool splitScatters(Function& function, EffectAnalysis& effects);
/// Tests before an innermost loop whether the tangents that it scales are zero.
bool unswitchScales(Function& function, EffectAnalysis& effects);
/// Leaves unset the elements of a new array that a product or a loop overwrites at once.
bool skipFills(Function& function, EffectAnalysis& effects);
/// Gives the scalar math calls of a loop over lanes a loop of their own.
bool splitMath(Function& function, EffectAnalysis& effects);
/// Allocates a loop's temporary array once, before the loop.
bool reuseArrays(Function& function, EffectAnalysis& effects);

/// Runs `transform` on each function, and simplifies those that it changed.
bool transformFunctions(Module& module, const PassOptions& options, Transform transform);
template <Transform transform> bool onEachFunction(Module& module, PassContext& context) {
  return transformFunctions(module, context.options, transform);
}

} // namespace talus
