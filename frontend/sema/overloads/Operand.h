// The arguments of a call, and which parameter each is for. In
//
//   func reduce(_ initial: R, scale: Double = 1, _ combine: (R, Element) -> R)
//   a.reduce(0, +)
//
// the operands go to the parameters 0 and 2. The first is checked at once. The second names several functions, and
// stays unchecked until the parameter's type can choose among them.
#pragma once

#include "frontend/sema/lookup/Meaning.h"

namespace talus::sema {

/// Overloads as an expression names them.
struct Callee : Overloads {
  /// The `self` of those that need one.
  Expr* base = nullptr;
};

/// An argument on its way through overload resolution.
struct Operand : Argument {
  /// Set if it is an unchecked name of functions.
  std::optional<Callee> functions;
  /// Set if it was written as a closure.
  FuncDecl* closure = nullptr;

  bool isChecked() const { return value->type != nullptr; }
  /// For an unchecked one: whether it is a closure or names functions.
  bool isFunction() const { return functions || value->is<ClosureExpr>(); }
};
using Operands = std::vector<Operand>;

Operands operandsOf(const std::vector<Argument>& arguments);

/// For each operand, the index of its parameter. Nothing if their labels or their number do not fit.
std::optional<std::vector<unsigned>> matchLabels(const FuncDecl& function, const Operands& operands,
                                                 bool ignoresLabels);

/// How many of the parameters have no default and are not variadic.
size_t requiredCount(const FuncDecl& function);

/// The type that one argument for this parameter must have, given the types of all the `parameters`. For a variadic one
/// it is the element's; null if any type will do, as for `print`.
const Type* argumentType(const FuncDecl& function, const TypeList& parameters, unsigned parameter);

} // namespace talus::sema
