// Which functions a module needs.
#pragma once

#include "ir/Module.h"

namespace talus {

/// The functions that are needed whether or not the module's code refers to them.
std::vector<Function*> rootFunctions(const Module& module);
/// Those that its body and its rules name.
std::vector<Function*> functionsNeededBy(const Function& function);
/// Removes the functions that no root reaches.
bool removeDeadFunctions(Module& module);

} // namespace talus
