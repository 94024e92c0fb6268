// The choice among overloads. Each candidate is tried once against the operands' types, the trial is undone, and the
// best fit wins. A choice is final, so the work does not multiply when calls nest.
//
// For `2 * x` with `x: Double`, the `*` of matrices and those of arrays do not fit, and `* <T: Numeric>` does. For
// `f(1)`, both `f(_: Int)` and `f(_: Double)` fit, and the first wins because the literal keeps its default type.
// `Resolver::isBetter` has the whole order.
//
// The resolver checks no expression, binds no variable and reports nothing. If only the result of a closure can decide,
// it asks its caller to check that closure and to come again.
#pragma once

#include "frontend/sema/inference/Instance.h"
#include "frontend/sema/lookup/MemberLookup.h"
#include "frontend/sema/overloads/Operand.h"

namespace talus::sema {

namespace choice {

struct Best {
  const Candidate* candidate;
};
struct NoFit {};
struct Ambiguous {
  const Candidate *first, *second;
};
/// Several fit, and all would give the same parameters to a function among the operands. Its result may decide.
struct CheckFunctionFirst {
  size_t operand;
  const Type* signature; ///< a function type; only its parameters count
};

} // namespace choice

using Choice = std::variant<choice::Best, choice::NoFit, choice::Ambiguous, choice::CheckFunctionFirst>;

class Resolver {
public:
  Resolver(Solver& solver, MemberLookup& members) : solver(solver), members(members) {}

  /// The operands must be free of errors, and checked unless they need a context or name functions. `expected` is the
  /// type that the result should have, or null.
  Choice choose(const Overloads& functions, const Operands& operands, const Type* expected);

  /// The one type that an array literal at this position can have, if the overloads leave only one; else null.
  const Type* onlyArrayType(const Overloads& functions, const Operands& operands, size_t position);

private:
  struct Fit;
  std::optional<Fit> tryFit(const Candidate& candidate, const Overloads& functions, const Operands& operands,
                            const Type* expected);
  bool fitOperands(Fit& fit, const Instance& instance, const Operands& operands);
  bool fitsUnchecked(const Operand& operand, const Type* type);
  bool fitsFunctions(const Overloads& functions, const Type* type);
  void chargeForVariable(Fit& fit, const Type* variable, Literal before);
  static std::optional<choice::CheckFunctionFirst> findDecidingFunction(const std::vector<Fit>& fits);
  bool isBetter(const Fit& a, const Fit& b);
  bool isAsSpecific(const Fit& a, const Fit& b);
  std::string choiceKey(const Overloads& functions, const Operands& operands, const Type* expected);

  Solver& solver;
  MemberLookup& members;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
