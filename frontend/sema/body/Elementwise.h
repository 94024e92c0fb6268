// Spreads the library's `@_elementwise` functions over arrays, matrices and tensors, where no overload takes them
// whole:
//
//   exp(t)          _mapElements(t) { exp($0) }
//   a * b           _zipElements(a, b) { $0 * $1 }
//   a *= k          _changeElements(&a) { $0 *= k }
//   k * tangent     _multiplyTangent(k, tangent)
//   rows.sum()      rows.map { $0.sum() }.sum()
//
// The call in the closure is checked like any other, so it may be spread in turn, or may mean a program's own overload.
// Of operands that nest to unequal depths the deeper is taken apart first, which aligns their last axes as NumPy does.
#pragma once

#include "frontend/sema/body/Conversions.h"
#include "frontend/sema/overloads/Resolver.h"

namespace talus::sema {

class Calls;

class Elementwise {
public:
  Elementwise(Calls& calls, ExprChecker& checker, ExprBuilder& build, MemberLookup& members, Places& places,
              Conversions& conversions)
      : calls(calls), checker(checker), build(build), members(members), places(places), conversions(conversions) {}

  // Each of these gives null, and changes nothing, where it does not apply.

  /// The call, given what the Resolver made of the whole operands.
  Expr* call(Callee& functions, const Operands& operands, const Choice& whole);
  /// `a += b`, in place. The `functions` are those of `+`, under the name `+=`.
  Expr* change(Callee& functions, const Operands& operands);
  Expr* nestedSum(const Callee& methods, Operands& operands);

private:
  /// The positions of the operands to take apart, of which there are one or two.
  using Containers = std::vector<size_t>;

  unsigned depthOf(const Type* type);
  const Type* elementOf(const Operand& container) { return solver.typeOf(container.value)->arguments[0]; }
  Containers findContainers(const Operands& operands);
  bool hasOwnArithmetic(const Type* type);
  bool isSettled(const Operands& operands, const Choice& whole);
  Containers plan(const Callee& functions, const Operands& operands, const Choice& whole);
  const library::Declaration* findScaling(const Callee& functions, const Operands& operands);

  using Combine = std::function<Expr*(Operands& elements)>;
  Expr* spread(const library::Declaration& helper, const Operands& operands, const Containers& containers,
               Location location, const Combine& combine);
  Expr* callHelper(const library::Declaration& helper, Operands operands, Location location);

  Calls& calls;
  ExprChecker& checker;
  ExprBuilder& build;
  MemberLookup& members;
  Places& places;
  Conversions& conversions;
  Solver& solver = build.inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
  Resolver resolver{solver, members};
};

} // namespace talus::sema
