#pragma once

#include "ir/Module.h"
#include "ir/verify/Signature.h"

#include <functional>

namespace talus::verify {

/// What a module declares, indexed for the instructions that name it.
struct Declarations {
  const Module& module;
  /// Null if there is none.
  std::function<const Global*(std::string_view name)> findGlobal;
  /// By the symbol of the original function.
  std::unordered_multimap<std::string_view, const Witness*> witnesses;
  /// The number of fields in each layout of tape records, as its first instruction has them.
  mutable std::unordered_map<int64_t, size_t> recordSizes;
};

/// Checks the types and the attributes of an instruction whose structure is right, and whose types are well formed.
void checkInst(const Inst& inst, const Declarations& declarations);

} // namespace talus::verify
