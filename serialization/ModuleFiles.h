#pragma once

#include "serialization/ModuleFile.h"

#include <set>

namespace talus {

/// The module files of one compilation, sought as `NAME.talusmodule` in some folders or given by path.
class ModuleFiles : public Imports {
public:
  ModuleFiles(std::vector<std::string> folders, Diagnostics& diagnostics)
      : folders(std::move(folders)), diagnostics(diagnostics) {}

  /// Says where a module's file is, ahead of any folder. One that `isCurrent` is known to fit its imports.
  void setPath(const std::string& name, std::string path, bool isCurrent = false);

  /// Opens the module and all that it imports. Null, with no message, if it has no file. Null with an error if its
  /// file is bad, or was compiled against another version of an import, or one that is missing.
  ModuleFile* find(std::string_view name) override;
  /// Those opened so far, each after its imports.
  std::vector<ModuleReader*> all() override { return {opened.begin(), opened.end()}; }
  const std::vector<ModuleFile*>& files() const { return opened; }
  /// The interface hashes of those opened so far, for `CompiledModuleWriter::finish`.
  std::vector<ImportRecord> records() const;

private:
  std::string pathOf(const std::string& name) const;
  bool openImportsOf(ModuleFile& file);

  std::vector<std::string> folders;
  Diagnostics& diagnostics;
  std::map<std::string, std::string> paths;
  std::set<std::string_view> current;
  /// Null for a module that is missing, bad, or still being opened.
  std::map<std::string, std::unique_ptr<ModuleFile>> byName;
  std::vector<ModuleFile*> opened;
};

} // namespace talus
