// The bytes of module files. The same input gives the same bytes.
#pragma once

#include "ir/Module.h"

namespace talus {

/// The interface hash of an import at the time when a module was compiled against it.
struct ImportRecord {
  std::string name;
  uint64_t interfaceHash = 0;
};

/// Another module's type, as it was when a module that uses it was compiled.
struct UsedLayout {
  std::string name;
  /// As `printNominal` gives it.
  std::string layout;
};

/// All of a module at any stage, with nothing lost.
std::string writeWholeModule(const Module& module);

/// Writes what importers need of a module: raw TIL from before the passes, and witnesses from after them.
class CompiledModuleWriter {
public:
  /// Takes its snapshot at once, so the passes may then change the module.
  explicit CompiledModuleWriter(const Module& raw);
  ~CompiledModuleWriter();

  std::string finish(const std::vector<Witness>& witnesses, const std::vector<ImportRecord>& compiledAgainst);

  struct Snapshot;

private:
  std::unique_ptr<Snapshot> snapshot;
};

} // namespace talus
