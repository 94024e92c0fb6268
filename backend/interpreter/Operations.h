// The instructions that are functions of their operands alone.
#pragma once

#include "backend/interpreter/Operands.h"

namespace talus::interpret {

/// An instruction that works on one scalar at a time, or on each lane.
Datum compute(const Operands& operands);
Datum constant(const Inst& inst);
Datum select(const Operands& operands);
Datum laneOperation(const Operands& operands);
Datum matrixProduct(const Operands& operands);

Datum extract(const Operands& operands);
/// `update` and `take`.
void replacePart(const Operands& operands);
Datum arrayOperation(const Operands& operands);

/// A count of elements, which stops the program if there can be no room for them.
size_t elementCount(int64_t count, size_t width = 1);

} // namespace talus::interpret
