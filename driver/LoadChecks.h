// A shared library may be replaced under its compiled clients. These make the system's loader refuse a client whose
// library has another interface than the one that it was compiled against.
#pragma once

#include "driver/Stamp.h"

#include <set>

namespace talus::codegen {
class Unit;
}

namespace talus::driver {

/// For clients in Talus: the object defines a symbol for each fact that it provides, and refers to those that it used.
void emitFactSymbols(const Stamp& stamp, codegen::Unit& unit);

/// A script for the linker that defines the symbols of facts which cannot be checked, since no input has their stamp.
std::string standInScript(const std::set<Fact>& facts);

/// For clients in C: a script for the linker that gives each function a version, which is named after its types.
/// If `hidesOthers`, the library exports nothing else.
std::string versionScript(const std::vector<Stamp::CExport>& exports, bool hidesOthers);

} // namespace talus::driver
