// Any bytes are refused with an error, or give valid TIL. The input is sealed anew, or the checksum would refuse all.
#include "serialization/ModuleFile.h"
#include "Fuzzing.h"
#include "ir/text/Printer.h"
#include "ir/verify/Verifier.h"
#include "serialization/Envelope.h"

using namespace talus;

namespace {

/// An importer reads one declaration at a time.
void readAsImporter(ModuleFile& file, const Module& whole) {
  for (const std::string& name : file.interfaceNames()) file.interface(name);
  for (const Global& global : whole.globals) file.global(global.name);
  for (const Conformance& conformance : whole.conformances) file.conformance(conformance.type, conformance.requirement);
  for (const Function* listed : whole.functions()) {
    if (Function* function = file.function(listed->name)) file.loadBody(*function);
    for (Witness& witness : file.witnesses(listed->name)) file.loadDefinition(witness);
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string_view payload = fuzz::textOf(data, size).substr(std::min(size, serialization::seal("").size()));
  uint8_t versionByte = size > serialization::magic.size() ? data[serialization::magic.size()] : 0;
  uint64_t version = std::clamp<uint64_t>(versionByte, 1, serialization::formatVersion);
  Diagnostics diagnostics;
  auto file = ModuleFile::fromBytes(serialization::seal(payload, version), "Input.talusmodule", diagnostics);
  auto module = file ? file->readWhole() : nullptr;
  fuzz::requireVerdict(module && verifyModule(*module, diagnostics) && !printModule(*module).empty(), diagnostics);
  if (module) readAsImporter(*file, *module);
  return 0;
}
