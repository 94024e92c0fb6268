#include "passes/Passes.h"
#include "passes/autodiff/Checks.h"
#include "passes/opt/OptimizerPasses.h"

#include <algorithm>

namespace talus {

namespace {

void runNamed(std::initializer_list<std::string_view> names, Module& module, PassContext& context) {
  for (std::string_view name : names) {
    auto pass = std::ranges::find(allPasses(), name, &Pass::name);
    if (pass == allPasses().end()) internalError(format("there is no pass named '{}'", name));
    if (!context.diagnostics.hasErrors()) runPass(*pass, module, context);
  }
}

} // namespace

std::span<const Pass> allPasses() {
  static const std::vector<Pass> passes = {
#define PASS(Name, Run, Summary) {Name, Summary, Run},
#include "passes/Passes.def"
  };
  return passes;
}

void runMandatoryPasses(Module& module, PassContext& context) {
  runNamed({"specialize", "structure", "flatten", "resolve-closures", "explain-defaults", "check-dependence",
            "settle-reruns"},
           module, context);
  if (context.options.optimize)
    runNamed({"propagate-globals", "inline", "propagate-arguments", "optimize-loops"}, module, context);
  runNamed({"differentiate", "vectorize-lanes"}, module, context);
}

void runFinalPasses(Module& module, PassContext& context) {
  if (context.options.optimize) {
    runNamed({"devirtualize-witnesses", "inline", "prune-signatures", "propagate-arguments", "prune-tapes"}, module,
             context);
    runNamed({"optimize-loops", "split-scatters", "skip-fills", "reuse-arrays", "interleave-loops", "hoist-checks",
              "split-math", "promote-parts", "unswitch-scales", "outline"},
             module, context);
  }
  runNamed({"dce", "ownership"}, module, context);
}

} // namespace talus
