#include "driver/lsp/Workspace.h"

#include "driver/Project.h"
#include "driver/lsp/Protocol.h"
#include "support/Files.h"

#include <llvm/Support/FileSystem.h>

namespace talus::lsp {
namespace {

namespace fs = llvm::sys::fs;

/// A user may open the home folder, which must not make a search endless.
constexpr size_t mostEntriesVisited = 100'000;

std::string librarySourceFolder() { return joinPath(libraryFolder(), "source"); }

bool isSource(const std::string& path) { return path.ends_with(".talus") && isFile(path); }

/// Leaves out hidden files and folders, and does not follow links to folders.
void addSources(const std::string& folder, bool descends, std::set<std::string>& sources) {
  std::error_code error;
  size_t visited = 0;
  for (fs::recursive_directory_iterator entry(folder, error, /*follow_symlinks=*/false), end;
       entry != end && ++visited < mostEntriesVisited; entry.increment(error)) {
    bool isHidden = fileNameOf(entry->path()).starts_with('.');
    if (isHidden || !descends) entry.no_push();
    if (!isHidden && isSource(entry->path())) sources.insert(entry->path());
  }
}

} // namespace

const Text& Workspace::textOf(const std::string& path) {
  if (auto open = documents.find(path); open != documents.end()) return open->second.text;
  auto [entry, isNew] = diskTexts.try_emplace(path);
  if (!isNew || !isFile(path)) return entry->second;
  // As an editor would send it: with no byte order mark, and a NUL for each byte that is not UTF-8.
  std::string bytes = readFile(path).value_or("");
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return entry->second = Text(replaceInvalidBytes(bytes, {"\0", 1}));
}

bool Workspace::exists(const std::string& path) const { return documents.contains(path) || isFile(path); }

driver::UnsavedFiles Workspace::unsavedFiles() const {
  driver::UnsavedFiles files;
  for (const auto& [path, document] : documents) files[path] = document.text.bytes();
  return files;
}

std::string Workspace::uriOf(const std::string& path) const {
  auto open = documents.find(path);
  return open != documents.end() && !open->second.uri.empty() ? open->second.uri : uriOfPath(path);
}

driver::Options Workspace::optionsFor(const std::string& path, Diagnostics& diagnostics) const {
  driver::Options options = flags;
  options.command = driver::Command::Check;
  options.inputs = {path};
  driver::applyProject(options, diagnostics);
  for (std::string& folder : options.importFolders) folder = normalFolder(folder);
  return options;
}

std::set<std::string> Workspace::sourcesAround(const std::string& path) const {
  std::set<std::string> roots = folders, sources;
  if (!path.empty()) {
    if (std::string project = driver::findProjectFile(folderOf(path)); !project.empty())
      roots.insert(folderOf(project));
    Diagnostics ignored;
    for (const std::string& folder : optionsFor(path, ignored).importFolders) addSources(folder, false, sources);
    addSources(folderOf(path), false, sources);
  }
  for (const std::string& root : roots) addSources(root, true, sources);
  for (const auto& [open, document] : documents) sources.insert(open);
  std::erase_if(sources, [&](const std::string& each) { return each != path && !libraryModuleOf(each).empty(); });
  return sources;
}

void Workspace::prepare() {
  std::string core(library::coreModule);
  prepared = std::make_unique<frontend::Tree>();
  prepared->preload(core, interfaceOfModuleFile(driver::moduleFilePath(libraryFolder(), core)));
}

std::unique_ptr<frontend::Tree> Workspace::makeTree() {
  if (!prepared) prepare();
  return std::move(prepared);
}

std::vector<std::string> librarySources(std::string_view module) {
  std::set<std::string> sources;
  addSources(joinPath(librarySourceFolder(), module), false, sources);
  return {sources.begin(), sources.end()};
}

std::string libraryModuleOf(const std::string& path) {
  std::string folder = folderOf(path);
  return folderOf(folder) == librarySourceFolder() ? fileNameOf(folder) : "";
}

std::set<std::string> modulesIn(const std::string& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    if (isSource(entry->path()) || entry->path().ends_with(moduleFileExtension)) names.insert(stemOf(entry->path()));
  return names;
}

std::string interfaceOfModuleFile(const std::string& path) {
  Diagnostics ignored;
  std::unique_ptr<ModuleFile> file = ModuleFile::open(path, ignored);
  return file ? frontend::interfaceOf(*file) : "";
}

} // namespace talus::lsp
