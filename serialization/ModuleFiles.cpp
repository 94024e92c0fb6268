#include "serialization/ModuleFiles.h"

#include "ir/text/Printer.h"
#include "support/Files.h"

#include <algorithm>

namespace talus {
namespace {

TALUS_DIAGNOSTIC(ModuleFileRenamed, "'{}' holds the module '{}', not '{}'; compile the module again");
TALUS_DIAGNOSTIC(ModuleFileImportMissing,
                 "'{}' imports '{}', whose module file is missing or imports it in turn; name its folder with -I");
TALUS_DIAGNOSTIC(ModuleFileStale, "'{}' is stale: it was compiled against another version of '{}'; compile '{}' again");
TALUS_DIAGNOSTIC(ModuleFileTypeChanged, "'{}' uses the type '{}', which has changed since; compile '{}' again, or use "
                                        "the compiler that wrote it");
TALUS_DIAGNOSTIC(ModuleFileTypeThen, "it was compiled for: {}");

/// Bodies that travel reach the fields of a type by position, so they would misread one that has changed.
bool hasTheSameTypes(ModuleFile& file, Diagnostics& diagnostics) {
  for (const auto& [name, layout] : file.usedLayouts()) {
    if (const NominalDecl* now = findNominal(name); now && printNominal(*now) == layout) continue;
    diagnostics.error({}, ModuleFileTypeChanged, file.path(), name, file.name());
    diagnostics.note({}, ModuleFileTypeThen, layout);
    return false;
  }
  return true;
}

/// Whether the standard library's module still has each function that `file` names in it. Each release changes the
/// library's interface, mostly by adding to it, and must not make every module file stale.
bool stillServes(ModuleFile& library, ModuleFile& file) {
  std::unique_ptr<Module> module = file.readWhole();
  return module && std::ranges::all_of(module->functions(), [&](const Function* then) {
           if (then->home != library.name()) return true;
           const Function* now = library.function(then->name);
           return now && now->genericCount == then->genericCount && now->type() == then->type();
         });
}

} // namespace

void ModuleFiles::setPath(const std::string& name, std::string path, bool isCurrent) {
  auto entry = paths.insert_or_assign(name, std::move(path)).first;
  if (isCurrent) current.insert(entry->first);
}

std::string ModuleFiles::pathOf(const std::string& name) const {
  if (auto given = paths.find(name); given != paths.end()) return given->second;
  for (const std::string& folder : folders)
    if (std::string path = joinPath(folder, name + std::string(moduleFileExtension)); isFile(path)) return path;
  return "";
}

ModuleFile* ModuleFiles::find(std::string_view name) {
  auto [entry, isNew] = byName.try_emplace(std::string(name));
  if (!isNew) return entry->second.get();
  std::string path = pathOf(entry->first);
  std::unique_ptr<ModuleFile> file = path.empty() ? nullptr : ModuleFile::open(path, diagnostics);
  if (!file) return nullptr;
  if (file->name() != name) {
    diagnostics.error({}, ModuleFileRenamed, path, file->name(), name);
    return nullptr;
  }
  if (!openImportsOf(*file)) return nullptr;
  entry->second = std::move(file);
  return opened.emplace_back(entry->second.get());
}

bool ModuleFiles::openImportsOf(ModuleFile& file) {
  for (const std::string& name : file.imports()) {
    if (find(name)) continue;
    if (!diagnostics.hasErrors()) diagnostics.error({}, ModuleFileImportMissing, file.path(), name);
    return false;
  }
  if (current.contains(file.name())) return true;
  for (const ImportRecord& record : file.compiledAgainst()) {
    ModuleFile* import = find(record.name);
    if (!import || import->interfaceHash() == record.interfaceHash) continue;
    if (folderOf(import->path()) == libraryFolder() && stillServes(*import, file)) continue;
    diagnostics.error({}, ModuleFileStale, file.path(), import->path(), file.name());
    return false;
  }
  return hasTheSameTypes(file, diagnostics);
}

std::vector<ImportRecord> ModuleFiles::records() const {
  std::vector<ImportRecord> list;
  for (const auto& [name, file] : byName)
    if (file) list.push_back({name, file->interfaceHash()});
  return list;
}

} // namespace talus
