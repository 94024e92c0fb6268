#pragma once

#include "driver/TextList.h"
#include "support/Location.h"

namespace talus {
class ModuleFile;
}

namespace talus::driver {

/// One thing that a module file says: its interface, or one body that travels.
struct Fact {
  std::string module;
  /// The body's symbol. Empty for the interface.
  std::string symbol;
  std::string hash;

  static Fact in(const ModuleFile& file, const std::string& symbol);
  auto operator<=>(const Fact&) const = default;
};

std::string encodeFacts(const std::vector<Fact>& facts);
std::vector<Fact> decodeFacts(std::string_view bytes);

/// What an object was made from. It follows the object's last section, where linkers do not look.
struct Stamp {
  struct CFunction {
    std::string symbol;
    Location declaration;
  };

  std::string module;
  std::string compilerVersion = TALUS_VERSION;
  std::string sourceHash;
  bool definesMain = false;
  /// What the symbols start with, if the object is part of a C interface.
  std::string cPrefix;
  std::vector<Fact> provided;
  std::vector<Fact> used;
  std::vector<CFunction> cFunctions;

  void appendTo(std::string& object) const;
  /// One for an object, one for each module of a shared library, and none for a file that Talus did not make.
  static std::vector<Stamp> allOf(std::string_view file);
};

} // namespace talus::driver
