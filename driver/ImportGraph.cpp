#include "driver/ImportGraph.h"

#include "backend/host/CInterface.h"
#include "driver/Failure.h"
#include "driver/Stamp.h"
#include "driver/TilInput.h"
#include "support/Files.h"
#include "support/Hash.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(ImportNotFound,
                 "no module '{}': there is no {}.talus or {}.talusmodule in {}; name its folder with '-I'");
TALUS_DIAGNOSTIC(ImportLacksImport, "'{}' imports '{}', but there is no {}.talus or {}.talusmodule in {}; name its "
                                    "folder with '-I'");
TALUS_DIAGNOSTIC(ImportIsSwifts, "no module '{}': math and differentiation need no import in Talus; remove this line");
TALUS_DIAGNOSTIC(ImportCycle, "the imports form a cycle: {}; move what they share into a module of its own");
TALUS_DIAGNOSTIC(ImportIsAmbiguous, "module '{}' is '{}' here, but '{}' elsewhere in this build; rename one of them");
TALUS_DIAGNOSTIC(ImportHoldsOtherModule, "'{}' holds the module '{}', not '{}'; compile it again under this name");
TALUS_DIAGNOSTIC(ImportIsProgram, "cannot import '{}', because it has top-level statements");
TALUS_DIAGNOSTIC(ImportIsOutOfDate, "'{}' is stale: '{}' has changed since; compile it again");
TALUS_DIAGNOSTIC(ReservedModuleName,
                 "a file cannot be named '{}', because the standard library has a module of that name");
TALUS_DIAGNOSTIC(TestableNeedsSource,
                 "'@testable' needs the source of '{}'; its module file has only the public names");
TALUS_DIAGNOSTIC(InputIsNotSource, "'{}' is not Talus source; {}");

constexpr std::string_view sourceExtension = ".talus";

class ImportFinder {
public:
  ImportFinder(const Options& options, const UnsavedFiles& unsaved) : options(options), unsaved(unsaved) {}

  std::string find(const std::string& name, const Unit& importer) const {
    return locate(name, searchFolders(name, importer));
  }

  ImportGraph run() {
    if (options.libraryModule.empty()) {
      for (const std::string& path : options.inputs) addRoot(path);
    } else {
      Unit root{.name = options.libraryModule, .path = options.inputs.front(), .isLibrary = true};
      for (const std::string& path : options.inputs) root.sources.push_back({path, readOrFail(path)});
      add(std::move(root));
    }
    flushOrFail(diagnostics);
    return std::move(graph);
  }

private:
  std::string readSource(const std::string& path) const {
    return unsaved.contains(path) ? std::string(unsaved.at(path)) : readOrFail(path);
  }

  void addRoot(const std::string& path) {
    bool isLinked =
        options.command == Command::Run || options.command == Command::Build || options.command == Command::Test;
    Unit root{.name = stemOf(path),
              .path = path,
              .sources = {{path, readSource(path)}},
              .role = options.shared ? Role::Import
                      : isLinked     ? Role::Program
                                     : Role::Root};
    checkRoot(root);
    auto known = positions.find(root.name);
    if (known == positions.end()) return void(add(std::move(root)));
    if (const std::string& other = graph[known->second].path; readFile(other) != root.sources.front().text)
      diagnostics.error({}, ImportIsAmbiguous, root.name, path, other);
  }

  static void checkRoot(const Unit& root) {
    if (isTil(root.path) && root.role == Role::Import)
      fail({}, InputIsNotSource, root.path, "a library's C interface is made from source");
    const std::string& text = root.sources.front().text;
    if (root.name == library::coreModule || root.name == library::hostModule)
      fail({}, ReservedModuleName, fileNameOf(root.path));
    if (ModuleFile::hasMagic(text))
      fail({}, InputIsNotSource, root.path,
           "'talus-opt' reads module files, and '--emit=interface' prints what one offers");
    if (text.starts_with("\177ELF")) fail({}, InputIsNotSource, root.path, "'talus link' takes objects");
  }

  size_t add(Unit unit) {
    std::vector<frontend::Import> imports = importsOf(unit);
    if (unit.name != library::coreModule) imports.push_back({std::string(library::coreModule), {}});
    chain.push_back(unit.name);
    for (const frontend::Import& import : imports)
      if (std::optional<size_t> position = resolve(import, unit)) {
        unit.imports.push_back(*position);
        if (import.isTestable) makeTestable(graph[*position], import.location);
      }
    chain.pop_back();
    positions[unit.name] = graph.size();
    graph.push_back(std::move(unit));
    return graph.size() - 1;
  }

  void makeTestable(Unit& unit, Location import) {
    unit.isTestable = true;
    if (unit.isPrebuilt()) diagnostics.warning(import, TestableNeedsSource, unit.name);
  }

  static std::vector<frontend::Import> importsOf(const Unit& unit) {
    if (isTil(unit.path)) return scanTilImports(unit.sources.front());
    std::vector<frontend::Import> imports;
    for (const frontend::SourceFile& source : unit.sources)
      for (frontend::Import& import : frontend::scanImports(source)) imports.push_back(std::move(import));
    if (!unit.isPrebuilt() || unit.name == library::coreModule) return imports;
    std::unique_ptr<ModuleFile> file = openModuleFile(unit.path, unit.importedAt);
    if (file->name() != unit.name) fail(unit.importedAt, ImportHoldsOtherModule, unit.path, file->name(), unit.name);
    if (file->isProgram()) fail(unit.importedAt, ImportIsProgram, unit.path);
    for (const std::string& name : file->imports()) imports.push_back({name, unit.importedAt});
    return imports;
  }

  std::optional<size_t> resolve(const frontend::Import& import, const Unit& importer) {
    if (auto start = std::ranges::find(chain, import.name); start != chain.end()) {
      diagnostics.error(import.location, ImportCycle, cycleFrom(start));
      return std::nullopt;
    }
    auto known = positions.find(import.name);
    TextList folders = searchFolders(import.name, importer);
    std::string path = locate(import.name, folders);
    if (known != positions.end()) {
      // The name is in the graph already, and must not mean a different file here. A prebuilt importer needs no such
      // check, since its module file has the hashes of the imports that it was compiled against.
      const std::string& other = graph[known->second].path;
      if (!importer.isPrebuilt() && !path.empty() && path != other && readFile(path) != readFile(other) &&
          path.ends_with(sourceExtension) == other.ends_with(sourceExtension))
        diagnostics.error(import.location, ImportIsAmbiguous, import.name, path, other);
      return known->second;
    }
    if (path.empty()) {
      reportMissing(import, importer, folders);
      return std::nullopt;
    }
    Unit unit{.name = import.name,
              .path = path,
              .isLibrary = folderOf(path) == libraryFolder(),
              .importedAt = import.location};
    if (path.ends_with(sourceExtension)) {
      unit.sources.push_back({path, readSource(path)});
    } else if (!unit.isLibrary) {
      warnIfStale(unit, folders);
    }
    return add(std::move(unit));
  }

  void reportMissing(const frontend::Import& import, const Unit& importer, const TextList& folders) {
    constexpr std::string_view swiftModules[] = {"Darwin", "Foundation", "Glibc", "Swift", "_Differentiation"};
    if (importer.isPrebuilt())
      diagnostics.error(import.location, ImportLacksImport, importer.path, import.name, import.name, import.name,
                        describe(folders));
    else if (std::ranges::count(swiftModules, import.name) != 0)
      diagnostics.error(import.location, ImportIsSwifts, import.name);
    else
      diagnostics.error(import.location, ImportNotFound, import.name, import.name, import.name, describe(folders));
  }

  std::string cycleFrom(TextList::iterator start) {
    std::string text;
    for (auto name = start; name != chain.end(); ++name) text += format("{}.talus imports ", *name);
    return text + *start + ".talus";
  }

  TextList searchFolders(const std::string& name, const Unit& importer) const {
    if (name == library::coreModule) return {libraryFolder()};
    TextList folders{folderOf(importer.path)};
    // The modules of one library see each other.
    if (options.inputs.size() > 1 && options.libraryModule.empty())
      std::ranges::transform(options.inputs, std::back_inserter(folders), folderOf);
    folders.insert(folders.end(), options.importFolders.begin(), options.importFolders.end());
    if (options.command == Command::Compile && options.emit == Emit::Files) folders.push_back(options.output);
    folders.push_back(libraryFolder());
    return folders;
  }

  static std::string describe(const TextList& folders) {
    TextList names;
    for (const std::string& folder : folders) {
      std::string name = format("'{}'", folder.empty() ? "." : folder);
      if ((folder != libraryFolder() || folders.size() == 1) && std::ranges::find(names, name) == names.end())
        names.push_back(name);
    }
    return llvm::join(names, " or ");
  }

  std::string firstFile(const std::string& name, const TextList& folders,
                        std::initializer_list<std::string_view> extensions) const {
    for (const std::string& folder : folders)
      for (std::string_view extension : extensions)
        if (std::string path = joinPath(folder, name).append(extension); unsaved.contains(path) || isFile(path))
          return path;
    return "";
  }

  std::string locate(const std::string& name, const TextList& folders) const {
    if (options.command == Command::Compile) {
      // Module files come first, but not the standard library's (the last folder): a user's source hides those.
      std::string path = firstFile(name, {folders.begin(), folders.end() - 1}, {moduleFileExtension});
      if (!path.empty()) return path;
    }
    return firstFile(name, folders, {sourceExtension, moduleFileExtension});
  }

  void warnIfStale(const Unit& unit, const TextList& folders) {
    std::string source = firstFile(unit.name, folders, {sourceExtension});
    if (source.empty()) return;
    for (const Stamp& stamp : Stamp::allOf(readFile(objectBeside(unit.path)).value_or("")))
      if (stamp.module == unit.name && stamp.sourceHash != hashText(readOrFail(source)))
        diagnostics.warning(unit.importedAt, ImportIsOutOfDate, unit.path, source);
  }

  const Options& options;
  const UnsavedFiles& unsaved;
  Diagnostics diagnostics;
  ImportGraph graph;
  std::map<std::string, size_t> positions;
  /// The modules whose imports are being sought, from the root down.
  TextList chain;
};

} // namespace

ImportGraph findImports(const Options& options, const UnsavedFiles& unsaved) {
  return ImportFinder(options, unsaved).run();
}

std::string findModule(const std::string& name, const std::string& importer, const Options& options,
                       const UnsavedFiles& unsaved) {
  return ImportFinder(options, unsaved).find(name, {.path = importer});
}

void addCInterface(ImportGraph& graph, const std::string& module) {
  auto positionOf = [&](std::string_view name) -> size_t {
    return std::ranges::find(graph, name, &Unit::name) - graph.begin();
  };
  std::string support(library::hostModule);
  if (positionOf(support) == graph.size())
    graph.push_back({.name = support, .path = moduleFilePath(libraryFolder(), support), .isLibrary = true});
  Unit interface = graph[positionOf(module)];
  interface.name = host::thunkModuleOf(module);
  interface.role = Role::CInterface;
  interface.imports = {positionOf(module), positionOf(support)};
  if (positionOf(interface.name) == graph.size()) graph.push_back(std::move(interface));
}

std::string moduleFilePath(const std::string& folder, const std::string& name) {
  return joinPath(folder, name).append(moduleFileExtension);
}

std::string objectBeside(const std::string& moduleFile) {
  return joinPath(folderOf(moduleFile), stemOf(moduleFile) + ".o");
}

std::unique_ptr<ModuleFile> openModuleFile(const std::string& path, Location blame) {
  // Static, since a `ModuleFile` keeps a reference to its diagnostics.
  static Diagnostics diagnostics;
  std::unique_ptr<ModuleFile> file = ModuleFile::open(path, diagnostics, blame);
  diagnostics.flush();
  if (!file) throw Failure();
  return file;
}

} // namespace talus::driver
