// Any text is refused with an error, or becomes valid TIL.
#include "Fuzzing.h"
#include "frontend/Frontend.h"
#include "ir/verify/Verifier.h"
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
  return 0;
}
