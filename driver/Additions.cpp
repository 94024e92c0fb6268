#include "driver/Additions.h"

#include "serialization/ModuleFile.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace talus::driver {
namespace {

bool isInWord(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

std::unique_ptr<Module> readModule(const std::string& path) {
  Diagnostics ignored;
  std::unique_ptr<ModuleFile> file = ModuleFile::open(path, ignored);
  return file ? file->readWhole() : nullptr;
}

/// It rests on the layouts of the file that was read last.
uint64_t interfaceHashOf(const Module& module) {
  Diagnostics ignored;
  return ModuleFile::fromBytes(writeWholeModule(module), module.name, ignored)->interfaceHash();
}

/// An operator in a type may be for any other types.
bool declaresOperator(llvm::StringRef text) {
  for (size_t at = text.find("func"); at != llvm::StringRef::npos; at = text.find("func", at + 1))
    if (llvm::StringRef name = text.substr(at + 4).ltrim(); name.find_first_of("+-*/%<>=!&|^~?.") == 0) return true;
  return false;
}

bool actsOnlyByName(const InterfaceEntry& entry) {
  return isInWord(entry.name.front()) && !declaresOperator(entry.text) && !mentions(entry.text, "extension") &&
         !mentions(entry.text, "import") && !mentions(entry.text, "derivative");
}

/// Takes from `now` the functions, globals and types that `then` lacks, with their witnesses and conformances.
void removeNewDefinitions(Module& now, const Module& then) {
  auto isNew = [&](const Function* function) {
    // A rule for another module's function reaches callers that name nothing new.
    return !then.findFunction(function->name) && (function->home == now.name || function->rules.empty());
  };
  auto isNewType = [&](const std::string& name) {
    return std::ranges::count(now.nominals, name) > std::ranges::count(then.nominals, name);
  };
  std::erase_if(now.witnesses, [&](const Witness& witness) {
    const Function* original = now.findFunction(witness.original);
    return original && original->home == now.name && isNew(original);
  });
  std::erase_if(now.conformances, [&](const Conformance& conformance) { return isNewType(conformance.type); });
  std::erase_if(now.globals, [&](const Global& global) { return !then.findGlobal(global.name); });
  std::erase_if(now.nominals, [&](const std::string& name) { return std::ranges::count(then.nominals, name) == 0; });
  std::vector<Function*> added;
  std::ranges::copy_if(now.functions(), std::back_inserter(added), isNew);
  now.removeFunctions(added);
}

} // namespace

std::optional<TextList> namesAdded(const std::string& thenPath, const std::string& nowPath) {
  std::unique_ptr<Module> then = readModule(thenPath);
  if (!then) return std::nullopt;
  uint64_t thenHash = interfaceHashOf(*then);
  std::unique_ptr<Module> now = readModule(nowPath);
  if (!now) return std::nullopt;

  std::set<std::string_view> oldNames;
  for (const InterfaceEntry& entry : then->interface) oldNames.insert(entry.name);
  auto isAdded = [&](const InterfaceEntry& entry) { return !oldNames.contains(entry.name) && actsOnlyByName(entry); };
  TextList names;
  for (const InterfaceEntry& entry : now->interface)
    if (isAdded(entry)) names.push_back(entry.name);
  std::erase_if(now->interface, isAdded);
  removeNewDefinitions(*now, *then);
  return interfaceHashOf(*now) == thenHash ? std::optional(names) : std::nullopt;
}

bool mentions(std::string_view source, std::string_view name) {
  for (size_t at = source.find(name); at != std::string_view::npos; at = source.find(name, at + 1)) {
    size_t end = at + name.size();
    if ((at == 0 || !isInWord(source[at - 1])) && (end == source.size() || !isInWord(source[end]))) return true;
  }
  return false;
}

} // namespace talus::driver
