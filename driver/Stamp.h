#pragma once

#include "driver/TextList.h"
#include "support/Location.h"

namespace talus {
class ModuleFile;
}

namespace talus::driver {

/// One thing that a module file says: its interface, one declaration, or one body that travels.
struct Fact {
  std::string module;
  /// Empty for the whole interface.
  std::string symbol;
  std::string hash;

  static Fact in(const ModuleFile& file, const std::string& symbol);
  auto operator<=>(const Fact&) const = default;
};

/// What must still hold of a module when it is linked with a client. That is its whole interface, unless it is
/// resilient: then it is each declaration by itself, so that rules and other declarations may be added.
std::vector<Fact> interfaceFacts(ModuleFile& file);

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
  /// If the object holds a C interface: what its symbols start with, and its header.
  std::string cPrefix;
  std::string cHeader;
  std::vector<Fact> provided;
  std::vector<Fact> used;
  std::vector<CFunction> cFunctions;

  void appendTo(std::string& object) const;
  /// One for an object, one for each module of a shared library, and none for a file that Talus did not make.
  static std::vector<Stamp> allOf(std::string_view file);
};

} // namespace talus::driver
