#pragma once

#include "ir/Op.h"

namespace talus {

/// Whether the instruction only puts values into arrays and aggregates, or takes them out.
inline bool movesElements(Op op) {
  return op == Op::Aggregate || op == Op::Extract || op == Op::Update || op == Op::Take || op == Op::ArrayLiteral ||
         op == Op::ArrayRepeat || op == Op::ArrayAppend || op == Op::ArrayDropLast;
}

} // namespace talus
