// Any text is refused with an error, or becomes valid TIL. With FUZZ_PASSES, that TIL goes on through every pass.
#include "Fuzzing.h"
#include "frontend/Frontend.h"
#include "ir/verify/Verifier.h"
#include "passes/Passes.h"
#include "serialization/ModuleFiles.h"
#include "support/Files.h"

using namespace talus;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Diagnostics diagnostics;
  ModuleFiles imports({libraryFolder()}, diagnostics);
  fuzz::require(imports.find("Core") != nullptr, "the standard library is not built");
  frontend::SourceFile source{"Main.talus", std::string(fuzz::textOf(data, size))};
  if (!frontend::scanImports(source).empty()) return -1;
  auto module = frontend::compile({&source, 1}, {.moduleName = "Main", .isMain = true}, imports, diagnostics);
  fuzz::requireVerdict(module != nullptr, diagnostics);
  bool isValid = !module || verifyModule(*module, diagnostics);
  fuzz::require(isValid, diagnostics.render());
#ifdef FUZZ_PASSES
  if (!module) return -1;
  module->importedModules = &imports;
  // A pass that finds itself at fault throws, which ends the fuzzer.
  PassContext passes{diagnostics, {.optimize = size % 2 == 0, .verifyEach = true}};
  runMandatoryPasses(*module, passes);
  runFinalPasses(*module, passes);
#endif
  return 0;
}
