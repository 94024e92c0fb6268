#pragma once

#include "ir/Inst.h"

namespace talus::verify {

/// Checks an instruction's flags, and its numbers of operands and results, against its declaration. After that its
/// fields can be read.
void checkStructure(const Inst& inst);

} // namespace talus::verify
