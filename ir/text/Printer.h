#pragma once

#include "ir/Module.h"

namespace talus {

/// TIL text, which `parseModule` reads back with nothing lost. Invalid TIL prints too.
std::string printModule(const Module& module);
std::string printFunction(const Function& function);
/// Its declaration, on one line with no ending.
std::string printNominal(const NominalDecl& decl);

} // namespace talus
