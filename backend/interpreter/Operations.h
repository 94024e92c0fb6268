// The instructions that are functions of their operands alone.
#pragma once

#include "backend/interpreter/Operands.h"

namespace talus::interpret {

// Arithmetic.cpp

Datum constant(const Inst& inst);
/// One of `SCALAR_OPS`, on scalars or in each lane.
Datum compute(const Operands& operands);
Datum select(const Operands& operands);
Datum matrixProduct(const Operands& operands);

Datum laneSplat(const Operands& operands);
Datum laneIndices(const Operands& operands);
Datum laneGet(const Operands& operands);
Datum laneAny(const Operands& operands);
Datum laneMean(const Operands& operands);

// Containers.cpp

Datum extract(const Operands& operands);
Datum update(const Operands& operands);
/// `take`. It has two results, so it sets them through `operands`.
void takePart(const Operands& operands);
Datum arrayRepeat(const Operands& operands);
Datum arrayAppend(const Operands& operands);
Datum arrayDropLast(const Operands& operands);

/// count · width. It stops the program if there can be no room for so many.
size_t elementCount(int64_t count, size_t width = 1);

} // namespace talus::interpret
