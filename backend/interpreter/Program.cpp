#include "backend/interpreter/Program.h"

#include "ir/CFunctions.h"

#include <dlfcn.h>

namespace talus::interpret {

Callable& Callable::of(const Datum& function) {
  if (function.integer() == 0) throw Fault{"it calls the default of a function type"};
  return *std::bit_cast<Callable*>(function.integer());
}

Callable& Program::callable(const Module& module, const Function& function) {
  auto [entry, isNew] = callables.try_emplace(&function, Callable{&module, &function});
  Callable& found = entry->second;
  if (!isNew) return found;
  if (function.convention != Convention::Talus) {
    found.foreignAddress = dlsym(RTLD_DEFAULT, cSymbolOf(function).c_str());
  } else {
    found.definition = function.isDeclaration() ? findDefinition(function) : &found;
  }
  return found;
}

Callable* Program::findDefinition(const Function& declaration) {
  for (const Module* module : modules) {
    const Function* function = module->findFunction(declaration.name);
    if (!function || function->isDeclaration() || function->type() != declaration.type()) continue;
    if (module->name == declaration.home || function->linkage == Linkage::Public) return &callable(*module, *function);
  }
  return nullptr;
}

Callable& Program::derivative(const Inst& lookup) {
  auto key = lookup.as<op::WitnessFunction>();
  for (const Module* module : modules) {
    if (module->name != key.home) continue;
    for (const Witness& witness : module->witnesses) {
      if (!witness.isNamedBy(lookup)) continue;
      const Function* found = module->findFunction(witness.member(key.mode));
      if (found && found->type() == lookup.result()->type) return callable(*module, *found);
    }
  }
  throw Fault{"no module defines that derivative with that type"};
}

size_t Program::globalNumber(std::string_view name) {
  auto [entry, isNew] = globalNumbers.try_emplace(name, globals.size());
  if (isNew) globals.emplace_back();
  return entry->second;
}

} // namespace talus::interpret
