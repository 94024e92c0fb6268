#pragma once

#include "driver/Options.h"
#include "frontend/Frontend.h"
#include "ir/LibraryNames.h"
#include "serialization/ModuleFile.h"

namespace talus::driver {

enum class Role : uint8_t {
  /// A module that others may import, and so has no top-level statements.
  Import,
  /// May have top-level statements.
  Root,
  /// A root that gets a `main` even if it has none.
  Program,
  /// The generated C interface of a module. The unit's `path` and `sources` are that module's.
  CInterface,
};

/// One module of a build: a source to compile, or a module file that is there already.
struct Unit {
  std::string name;
  /// Of the source or the module file.
  std::string path;
  /// Empty for a module file.
  std::vector<frontend::SourceFile> sources;
  /// Part of the standard library, whose bodies all travel, so that it has no object.
  bool isLibrary = false;
  Role role = Role::Import;
  /// Some module imports it as `@testable`.
  bool isTestable = false;
  /// The place of the first `import` that names it, for messages.
  Location importedAt;
  /// The positions in the graph of the modules that it imports.
  std::vector<size_t> imports;

  bool isPrebuilt() const { return sources.empty(); }
};

/// Each unit comes after its imports, so the root is the last. Only a library may have several roots.
using ImportGraph = std::vector<Unit>;

/// An editor's texts by their paths, which stand in for the files there.
using UnsavedFiles = std::map<std::string, std::string_view>;

/// Finds all that the command's input imports. Throws a `Failure` for a missing module or a cycle.
///
/// `talus compile` prefers a module file in any search folder to a source. Other commands take the first folder that
/// has either, and prefer the source if it has both.
ImportGraph findImports(const Options& options, const UnsavedFiles& unsaved = {});
/// The source or the module file that `import name` means in the file `importer`. Empty if there is none.
std::string findModule(const std::string& name, const std::string& importer, const Options& options,
                       const UnsavedFiles& unsaved);

/// Appends `TalusHost`, unless it is there, and then the C interface of the module with this name.
void addCInterface(ImportGraph& graph, const std::string& module);

std::string moduleFilePath(const std::string& folder, const std::string& name);
/// The object that `talus compile` wrote beside a module file.
std::string objectBeside(const std::string& moduleFile);
/// Throws a `Failure` if the file is bad.
std::unique_ptr<ModuleFile> openModuleFile(const std::string& path, Location blame = {});

} // namespace talus::driver
