#pragma once

#include "backend/codegen/Codegen.h"
#include "backend/host/CInterface.h"
#include "driver/ImportGraph.h"
#include "driver/ShardQueue.h"
#include "driver/Stamp.h"
#include "passes/Passes.h"
#include "serialization/ModuleFiles.h"
#include "support/StepTimes.h"

namespace talus::driver {

/// Where a module's file is, and whether it is part of the standard library.
struct ImportLocation {
  std::string name;
  std::string path;
  bool isLibrary;
  /// This build has compiled it from its source, or found that it need not.
  bool isBuilt = false;
};

/// Takes one module through the stages, in the order of these methods. Each prints its diagnostics, and throws a
/// `Failure` after an error.
class Compilation {
public:
  Compilation(const Options& options, std::vector<ImportLocation> imports);

  void generateTil(const Unit& unit);
  /// Gives the bytes of the module file.
  std::string differentiate();
  /// Stands for the two stages above, with what `writeTil` and `stamp` gave after them. It reads only `needed` bodies.
  void restoreTil(const Unit& unit, const std::string& path, const TextList& needed, Stamp made);
  void optimize();
  std::string generateCode(CodeForm form);
  /// In place of `generateCode`. Gives what `compile` gave for each shard. The hub, which is last, lacks the stamp.
  TextList generateShards(Cores& cores, FunctionRef<std::string(Shard&)> compile);

  Module& module() { return *current; }
  /// The generic and inlinable bodies that the stages have copied from the imports so far.
  std::vector<Fact> takenBodies() const;
  std::string writeTil();
  Stamp& stamp() { return madeStamp; }
  /// With `--stats`, and then `printTimes`.
  void printStatistics();
  /// With `--time-passes`, the times of all but the passes, which print their own.
  void printTimes();

private:
  std::unique_ptr<Module> runFrontend(const Unit& unit, Diagnostics& messages);
  std::unique_ptr<Module> buildCInterface(const Unit& unit);
  bool linksPrebuilt() const;
  void flush();
  Stamp makeStamp(std::vector<Fact> provided) const;
  CodegenOptions prepareCodegen(bool isStamped);
  StepTimes* stepTimes() { return options.timePasses ? &times : nullptr; }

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
  Stamp madeStamp;
  StepTimes times;
};

} // namespace talus::driver
