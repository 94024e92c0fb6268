// What passes ask of a whole function before they change it or copy it.
#pragma once

#include "ir/Module.h"

namespace talus {

/// Whether its calls must stay calls, with the same signature, because `differentiate` treats them specially.
inline bool mustStayWhole(const Function& function) { return !function.rules.empty() || function.recompute; }

/// Whether it has a whole body, with no generics and with one block in each region.
bool isStructured(const Function& function);
std::vector<Function*> structuredFunctions(const Module& module);

/// The number of instructions, in its regions too. Terminators do not count, nor do those with no operand.
size_t sizeOf(const Block& block);

} // namespace talus
