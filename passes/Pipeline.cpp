// The order in which the passes run.
#include "passes/Passes.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {

// These take the address of each listed function, so one that nothing defines fails to link.
#define PASS(run, name, summary) constexpr Pass pass::run{name, summary, talus::run};
#define FUNCTION_PASS(run, name, summary) constexpr Pass pass::run{name, summary, onEachFunction<talus::run>};
#include "passes/Passes.def"

namespace {

constexpr Pass listedPasses[] = {
#define PASS(run, ...) pass::run,
#define FUNCTION_PASS PASS
#include "passes/Passes.def"
};

void runUntilError(std::initializer_list<Pass> passes, Module& module, PassContext& context) {
  for (const Pass& pass : passes)
    if (!context.diagnostics.hasErrors()) runPass(pass, module, context);
}

} // namespace

std::span<const Pass> allPasses() { return listedPasses; }

void runMandatoryPasses(Module& module, PassContext& context) {
  auto run = [&](std::initializer_list<Pass> passes) { runUntilError(passes, module, context); };
  run({pass::specialize, pass::lendCaptures, pass::structure, pass::flatten, pass::resolveClosures});
  // These look at the derivative operators as the user wrote them, and so come before any optimization.
  run({pass::explainDefaults, pass::checkDependence, pass::squareLengths, pass::settleReruns});
  // The optimizer runs the arms of short branches where they would not have run, and a kink there must not be reported.
  if (context.options.optimize && !context.options.trapsKinks)
    run({pass::propagateGlobals, pass::inlineCalls, pass::propagateArguments, pass::optimizeLoops});
  run({pass::inferMoves, pass::differentiate, pass::vectorizeLanes});
}

void runFinalPasses(Module& module, PassContext& context) {
  auto run = [&](std::initializer_list<Pass> passes) { runUntilError(passes, module, context); };
  if (context.options.optimize) {
    run({pass::devirtualizeWitnesses, pass::inlineCalls, pass::pruneSignatures, pass::propagateArguments,
         pass::pruneTapes, pass::recordElements, pass::optimizeLoops});
    // These suit only code that will not be differentiated again.
    run({pass::promoteSums, pass::skipFills, pass::vectorizeLoops, pass::reuseArrays, pass::hoistChecks,
         pass::promoteParts, pass::unswitchScales, pass::liftGuards, pass::outlineLongBlocks});
  }
  run({pass::eliminateDeadCode, pass::insertOwnership});
}

} // namespace talus
