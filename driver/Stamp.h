#pragma once

#include "driver/TextList.h"
#include "support/Location.h"

namespace talus {
class ModuleFile;
}

namespace talus::driver {

/// The hash of something that an importer may rely on: a module's whole interface, one declaration, or one generic or
/// inlinable body. If a fact that an importer used has changed, the importer must be compiled again.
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

/// What an object was made from, so that `talus link` can refuse objects that do not fit together. It is appended after
/// the object's last section, where linkers do not look: the encoded fields, their size in 8 bytes, and `TALUSOBJ`.
struct Stamp {
  static constexpr std::string_view magic = "TALUSOBJ";

  struct CFunction {
    std::string symbol;
    Location declaration;
  };

  struct CExport {
    std::string symbol;
    /// Of all that a caller relies on: the order, names and layouts of its parameters.
    std::string typesHash;
  };

  std::string module;
  std::string compilerVersion = TALUS_VERSION;
  std::string sourceHash;
  bool definesMain = false;
  /// If the object holds a C interface: its functions, and its header.
  std::vector<CExport> cExports;
  std::string cHeader;
  /// The facts of this module, and those of its imports that it relied on. In a link, each `used` fact must be among
  /// the `provided` ones of some object.
  std::vector<Fact> provided;
  std::vector<Fact> used;
  /// The `@extern(c)` functions that it calls, so that an undefined symbol can be reported at its declaration.
  std::vector<CFunction> cFunctions;

  void appendTo(std::string& object) const;
  /// One for an object, one for each module of a shared library, and none for a file that Talus did not make.
  static std::vector<Stamp> allOf(std::string_view file);
};

} // namespace talus::driver
