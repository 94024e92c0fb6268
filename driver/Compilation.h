#pragma once

#include "backend/codegen/Codegen.h"
#include "backend/host/CInterface.h"
#include "driver/ImportGraph.h"
#include "driver/Stamp.h"
#include "passes/Passes.h"
#include "serialization/ModuleFiles.h"

namespace talus::driver {

/// Where a module's file is, and whether it is part of the standard library.
struct ImportLocation {
  std::string name;
  std::string path;
  bool isLibrary;
};

/// Takes one module through the stages, in the order of these methods. Each prints its diagnostics, and throws a
/// `Failure` after an error.
class Compilation {
public:
  Compilation(const Options& options, std::vector<ImportLocation> imports);

  void generateTil(const Unit& unit);
  /// Gives the bytes of the module file.
  std::string differentiate();
  void optimize();
  std::string generateCode(CodeForm form);

  Module& module() { return *current; }
  /// The generic and inlinable bodies that the stages have copied from the imports so far.
  std::vector<Fact> takenBodies() const;
  void printStatistics() const;

private:
  std::unique_ptr<Module> runFrontend(const Unit& unit, Diagnostics& messages);
  std::unique_ptr<Module> buildCInterface(const Unit& unit);
  bool linksPrebuilt() const;
  void flush();
  Stamp makeStamp() const;

  const Options& options;
  std::vector<ImportLocation> importLocations;
  Diagnostics diagnostics;
  ModuleFiles importedFiles;
  std::string explanation;
  PassContext passes;
  std::unique_ptr<Module> current;
  bool isLibrary = false;
  /// The input is TIL that has been through all the passes.
  bool isFinal = false;
  Role role = Role::Import;
  std::string sourceHash;
  /// Set if the unit's role is `CInterface`.
  std::optional<host::CInterface> cInterface;
  /// What the module file offers to importers, for the stamp.
  std::vector<Fact> provided;
};

} // namespace talus::driver
