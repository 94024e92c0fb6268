// Any text is refused with an error, or prints as text that reads back and prints the same.
#include "Fuzzing.h"
#include "ir/text/Parser.h"
#include "ir/text/Printer.h"
#include "ir/verify/Verifier.h"

using namespace talus;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Diagnostics diagnostics;
  auto module = parseModule(fuzz::textOf(data, size), "Input.til", diagnostics);
  fuzz::requireVerdict(module && verifyModule(*module, diagnostics), diagnostics);
  if (diagnostics.hasErrors()) return 0;
  std::string printed = printModule(*module);
  auto again = parseModule(printed, "Input.til", diagnostics);
  fuzz::require(again && printModule(*again) == printed, "this does not read back:\n" + printed + diagnostics.render());
  return 0;
}
