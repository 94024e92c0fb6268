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
/// `lane_sum` and `lane_extreme`.
Datum combineLanes(const Operands& operands);
/// a + b, for numbers of this kind.
Datum sumOf(TypeKind kind, const Datum& a, const Datum& b);

// Containers.cpp

Datum extract(const Operands& operands);
Datum update(const Operands& operands);
/// `take`. It has two results, so it sets them through `operands`.
void takePart(const Operands& operands);
Datum arrayRepeat(const Operands& operands);
Datum arrayAppend(const Operands& operands);
Datum arrayDropLast(const Operands& operands);
/// `lane_extract` and `lane_count`.
Datum laneRead(const Operands& operands);
/// `lane_update` and `lane_add`.
Datum laneWrite(const Operands& operands);

/// The lanes that take part in an instruction whose last operand is a mask.
std::vector<unsigned> activeLanes(const Operands& operands);
/// What the operand at this position is in one lane. One with no lanes is the same in all.
const Datum& operandInLane(const Operands& operands, size_t position, unsigned lane);
/// What a lane that takes no part gives: a NaN, or an `Int` that is no subscript, so that a use of it shows.
inline Datum strayLane(Type lanes) {
  constexpr int64_t nanAsBits = 0x7FF8'0000'0000'0001;
  return Datum::ofInteger(lanes.element().is(TypeKind::Bool) ? 1 : nanAsBits);
}

/// count · width. It stops the program if there can be no room for so many.
size_t elementCount(int64_t count, size_t width = 1);

} // namespace talus::interpret
