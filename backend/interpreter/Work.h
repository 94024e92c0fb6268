// Counts what native code would pay for a run, so that tests can compare costs with no clock.
//
// Each instruction is one unit, and so is each element that it copies, fills, frees, multiplies or hands to the
// runtime. A move or a borrow touches none. The count means this only after `ownership`, which makes each copy an
// instruction.
#pragma once

#include "backend/interpreter/Operands.h"

namespace talus::interpret {

/// The work of a step that is about to run, without that of its regions and its callee.
uint64_t workOf(const Operands& operands);

/// The work of a call to the runtime or to C, which is taken to touch all of its arguments and results once.
uint64_t workOfForeignCall(const Function& function, const Data& arguments, const Data& results);

} // namespace talus::interpret
