#include "driver/TilInput.h"

#include "ir/text/Parser.h"
#include "ir/verify/Verifier.h"

#include <sstream>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(OwnershipTooEarly, "'{}' needs the passes, but they cannot run on TIL that has 'copy' or 'destroy'; "
                                    "leave those out, and the passes insert them");

TALUS_DIAGNOSTIC(TilLacksStart, "a program starts at the function '@{}', which '{}' does not define");
TALUS_DIAGNOSTIC(InitializerForm, "a module's initializer can have no parameters, and cannot be generic");

/// Whether code generation relies on the passes to replace it.
bool needsPasses(const Inst& inst) {
  if (const Function* named = inst.namedFunction(); named && named->genericCount != 0) return true;
  switch (inst.op) {
  case LOWERED_OPS: return true;
  default: return inst.op == Op::Select && !inst.result()->type.isTrivial();
  }
}

const Inst* findInst(const Module& module, const auto& isWanted) {
  const Inst* found = nullptr;
  for (const Function* function : module.functions())
    walk(*function, [&](const Inst& inst) {
      if (!found && isWanted(inst)) found = &inst;
    });
  return found;
}

void locateInText(Module& module, TextPositions& positions) {
  for (Function* function : module.functions()) {
    if (function->isDeclaration()) continue;
    if (!function->location) function->location = positions[function];
    walk(*function, [&](Inst& inst) { inst.location = positions[&inst]; });
  }
}

} // namespace

std::vector<frontend::Import> scanTilImports(const frontend::SourceFile& source) {
  std::vector<frontend::Import> imports;
  std::istringstream text(source.text.starts_with("\xEF\xBB\xBF") ? source.text.substr(3) : source.text);
  std::string line;
  for (unsigned number = 1; std::getline(text, line); ++number) {
    std::string keyword, name;
    std::istringstream(line.substr(0, line.find("//"))) >> keyword >> name;
    std::erase(name, '"');
    if (keyword == "import" && !name.empty()) imports.push_back({name, Location::at(source.path, number, 1)});
  }
  return imports;
}

std::unique_ptr<Module> readTil(const frontend::SourceFile& source, bool isProgram, Imports& imports,
                                Diagnostics& diagnostics) {
  TextPositions positions;
  diagnostics.addSource(source.path, source.text);
  std::unique_ptr<Module> module = parseModule(source.text, source.path, diagnostics, &positions);
  if (!module) return nullptr;
  module->importedModules = &imports;
  for (const std::string& import : module->imports) imports.find(import);
  if (diagnostics.hasErrors() || !verifyModule(*module, diagnostics, &positions)) return nullptr;
  if (const Inst* early = findInst(*module, needsPasses); early && hasOwnership(*module))
    diagnostics.error(positions[early], OwnershipTooEarly, spelling(early->op));
  const Function* start = module->findFunction(module->initializerName());
  if (start && (!start->parameters.empty() || start->genericCount != 0))
    diagnostics.error(positions[start], InitializerForm);
  if (isProgram && (!start || start->isDeclaration()))
    diagnostics.error({}, TilLacksStart, module->initializerName(), source.path);
  if (diagnostics.hasErrors()) return nullptr;
  if (!findInst(*module, [](const Inst& inst) { return static_cast<bool>(inst.location); }))
    locateInText(*module, positions);
  return module;
}

bool hasOwnership(const Module& module) {
  return findInst(module, [](const Inst& inst) { return inst.op == Op::Copy || inst.op == Op::Destroy; });
}

} // namespace talus::driver
