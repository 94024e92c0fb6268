#include "ir/text/Printer.h"
#include "ir/verify/Verifier.h"
#include "passes/Passes.h"
#include "support/StepTimes.h"

#include <cstdio>

namespace talus {
namespace {

void verifyAfter(const Pass& pass, const Module& module) {
  Diagnostics faults;
  if (verifyModule(module, faults)) return;
  std::string report = faults.render();
  report.pop_back();
  internalError(format("the pass '{}' left invalid TIL in '{}':\n{}", pass.name, module.name, report));
}

} // namespace

bool runPass(const Pass& pass, Module& module, PassContext& context) {
  auto start = std::chrono::steady_clock::now();
  bool changed = pass.run(module, context);
  const PassOptions& options = context.options;
  std::string name(pass.name);
  if (options.timePasses) printStepTime(name, module.name, std::chrono::steady_clock::now() - start);
  // A pass that reports an error may leave the module half done.
  if (context.diagnostics.hasErrors()) return changed;
  if (options.printAfterAll)
    std::fputs(format("// After {}{}\n{}\n", name, changed ? "" : " (no change)", printModule(module)).c_str(), stderr);
  if (options.verifyEach) verifyAfter(pass, module);
  return changed;
}

} // namespace talus
