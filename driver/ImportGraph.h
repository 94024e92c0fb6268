#pragma once

#include "driver/Options.h"
#include "frontend/Frontend.h"
#include "serialization/ModuleFile.h"

namespace talus::driver {

inline constexpr std::string_view coreModuleName = "Core";

enum class Role : uint8_t {
  Import,
  /// May have top-level statements.
  Root,
  /// A root that gets a `main` even if it has none.
  Program,
  /// The C interface of the module whose source it has.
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
  /// The first import that names it.
  Location importedAt;
  /// Positions in the graph.
  std::vector<size_t> imports;

  bool isPrebuilt() const { return sources.empty(); }
};

/// Each unit comes after its imports, so the root is the last.
using ImportGraph = std::vector<Unit>;

/// Finds all that the command's input imports. Throws a `Failure` for a missing module or a cycle.
///
/// `talus compile` takes a module file wherever there is one. Other commands take the nearest file, and in one folder
/// the source.
ImportGraph findImports(const Options& options);

/// Adds the C interface of the root, as the new root.
void addCInterface(ImportGraph& graph);

std::string moduleFilePath(const std::string& folder, const std::string& name);
/// The object that `talus compile` wrote beside a module file.
std::string objectBeside(const std::string& moduleFile);
/// Throws a `Failure` if the file is bad.
std::unique_ptr<ModuleFile> openModuleFile(const std::string& path, Location blame = {});

} // namespace talus::driver
