// Each use of a generic declaration gets type variables of its own. A call of `func max<T: Comparable>(_: T, _: T) ->
// T` is checked against `($0, $0) -> $0`, where the Solver knows that `$0` must be `Comparable`.
#pragma once

#include "frontend/sema/inference/Solver.h"

namespace talus::sema {

/// A function's signature, with a type or a variable for each generic parameter.
struct Instance {
  TypeList generics, parameters;
  const Type* result;
};

/// `owner` is the type in which a member was looked up, or null. Gives nothing if the member does not apply to that
/// type, as one of `extension Array where Element == Int` does not to `[Double]`.
std::optional<Instance> instantiate(Solver& solver, FuncDecl& function, const Type* owner);

/// Gives variables for the arguments of a generic type that is written without them in `function`, as in `Matrix(…)`.
Opener openerIn(FuncDecl& function, Solver& solver);

} // namespace talus::sema
