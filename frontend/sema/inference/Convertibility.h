// Which types convert to which without being asked to:
//
//   Int                 to  Int?                   wrapping in an optional
//   (Int, Int)          to  (x: Int, y: Int)       adding, dropping or reordering labels
//   Reversed<[Int]>     to  [Int]
//   (Double) -> Double  to  @differentiable (Double) -> Double, and back
//   Never               to  anything
//
// Arrays, tuples, optionals and functions convert if their parts do. This file only decides, so overload resolution can
// ask freely; body/Conversions.h writes the code that converts.
#pragma once

#include "frontend/sema/inference/Solver.h"

namespace talus::sema {

/// Whether `from` converts to `to`. Binds the variables that this takes, even if it then fails, and adds to `cost`
/// unless the two types are the same. `expr` is the value, if there is one: a literal converts element by element.
bool relate(Solver& solver, const Expr* expr, const Type* from, const Type* to, unsigned& cost);

/// The same for two types of one kind, which must convert part by part.
bool relateParts(Solver& solver, const Expr* expr, const Type* from, const Type* to, unsigned& cost);

/// Whether this is `a.reversed()` where an array is needed. Swift would pick the overload that gives an array, but here
/// an argument's overload is chosen before its parameter is known.
bool isReversedForArray(const Type* from, const Type* to);

/// For each element of the tuple `to`, the element of `from` that becomes it: the one in the same position, unless the
/// two have different labels, and then the one with the same label.
std::optional<std::vector<unsigned>> matchElements(const Type& from, const Type& to);

} // namespace talus::sema
