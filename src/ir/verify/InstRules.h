#pragma once

#include "ir/Module.h"
#include "ir/verify/Signature.h"

namespace talus::verify {

/// What a module declares, indexed for the instructions that name it.
struct Declarations {
  const Module& module;
  std::unordered_map<std::string_view, const Global*> globals;
  /// By the symbol of the original function.
  std::unordered_multimap<std::string_view, const Witness*> witnesses;
};

/// Checks the operands, results and attributes of an instruction whose types are all well formed.
void checkInst(const Inst& inst, const Declarations& declarations);
/// The part of that for instructions that make, call or differentiate functions.
void checkFunctionInst(const Inst& inst, const Declarations& declarations);

} // namespace talus::verify
