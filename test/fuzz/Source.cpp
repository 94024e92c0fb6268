// Any text is refused with an error, or becomes valid TIL.
#include "Fuzzing.h"
#include "frontend/Frontend.h"
#include "ir/verify/Verifier.h"
#include "serialization/ModuleFiles.h"
#include "support/Files.h"

#include <cctype>
#include <random>

using namespace talus;

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

/// Most changes of bytes end in the parser. One word in the place of another reaches the type checker.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  std::string text(fuzz::textOf(data, size));
  std::vector<std::pair<size_t, size_t>> words;
  for (size_t start = 0, end = 0; start < size; start = ++end) {
    while (end < size && std::isalnum(data[end])) ++end;
    if (end != start) words.emplace_back(start, end - start);
  }
  std::mt19937 random(seed);
  if (words.empty() || random() % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  auto [start, length] = words[random() % words.size()];
  auto [otherStart, otherLength] = words[random() % words.size()];
  text.replace(start, length, text.substr(otherStart, otherLength));
  return text.copy(reinterpret_cast<char*>(data), capacity);
}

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
