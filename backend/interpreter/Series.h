// Arithmetic on real numbers that may be truncated power series in nested infinitesimals. A series of order 1 is a
// dual number. This shares nothing with the differentiation passes, so each can check the other.
#pragma once

#include "backend/interpreter/Datum.h"
#include "ir/MathFunction.h"

#include <optional>

namespace talus::interpret {

Datum add(const Datum& a, const Datum& b);
Datum subtract(const Datum& a, const Datum& b);
Datum negate(const Datum& a);
Datum multiply(const Datum& a, const Datum& b);
Datum divide(const Datum& a, const Datum& b);
/// The product, but 0 where the tangent is 0, whatever the slope.
Datum scale(const Datum& tangent, const Datum& slope);
/// A function of one operand is given no `y`.
Datum evaluate(MathFunction function, const Datum& x, const Datum& y = {});
/// For a function that takes `Int`s. One of one operand ignores `b`.
int64_t evaluateOnInts(MathFunction function, int64_t a, int64_t b);
Datum roundedToFloat(const Datum& x);
/// The Euclidean length of these sides, if all are zero. It has no slope, but its square has those of their squares.
std::optional<Datum> lengthAtOrigin(const Data& sides);

/// A zero that does not vary.
inline bool isZero(const Datum& x) { return !x.hasObject() && x.real() == 0; }

// These take a number as a series in the infinitesimal `tag`, which is at least as high as its own.

size_t orderIn(uint64_t tag, const Datum& x);
Datum coefficient(uint64_t tag, const Datum& x, size_t power);
/// Without its last term.
Datum truncated(uint64_t tag, const Datum& x);
Datum differentiated(uint64_t tag, const Datum& x);
/// The series of that order which starts at `start` and has the derivative `rate`.
Datum integrated(uint64_t tag, size_t order, Datum start, const Datum& rate);

} // namespace talus::interpret
