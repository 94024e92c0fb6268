#pragma once

#include "serialization/ModuleWriter.h"
#include "support/Diagnostics.h"
#include "support/FunctionRef.h"

namespace talus {

inline constexpr std::string_view moduleFileExtension = ".talusmodule";

/// A module file, mapped into memory and read one declaration at a time.
class ModuleFile : public ModuleReader {
public:
  /// Null, with an error at `blame`, if the file is unreadable, cut, damaged or of a later format.
  /// `diagnostics` must outlive the result.
  static std::unique_ptr<ModuleFile> open(const std::string& path, Diagnostics& diagnostics, Location blame = {});
  /// The same for bytes in memory. `path` names them in messages.
  static std::unique_ptr<ModuleFile> fromBytes(std::string bytes, const std::string& path, Diagnostics& diagnostics);
  /// Whether the bytes start as a module file does.
  static bool hasMagic(std::string_view bytes);

  virtual const std::string& path() const = 0;
  virtual bool isProgram() const = 0;
  /// Whether it keeps the definition of some witness from its importers.
  virtual bool isResilient() const = 0;

  /// Covers all that an importer can learn from the file without loading a body.
  virtual uint64_t interfaceHash() const = 0;
  /// Covers a function's header and body. It is 0 if the file has no such body.
  virtual uint64_t bodyHash(std::string_view symbol) const = 0;
  virtual std::vector<ImportRecord> compiledAgainst() const = 0;
  /// The types of other modules on which its contents rest.
  virtual std::vector<UsedLayout> usedLayouts() = 0;

  /// The symbols whose bodies `loadBody` has read, in that order.
  virtual const std::vector<std::string>& loadedBodies() const = 0;
  virtual unsigned loadedWitnessCount() const = 0;

  /// All that the file holds, as a module of its own. Null after an error. It is not yet verified.
  std::unique_ptr<Module> readWhole() {
    return readPart([](std::string_view) { return true; });
  }
  /// The same, with only some of the bodies.
  virtual std::unique_ptr<Module> readPart(FunctionRef<bool(std::string_view symbol)> needsBody) = 0;
};

} // namespace talus
