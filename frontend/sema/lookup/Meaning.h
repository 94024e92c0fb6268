// The question that lookup is asked, and its answer. The answer names declarations and types, never expressions.
#pragma once

#include "frontend/sema/decls/Names.h"

#include <span>
#include <variant>

namespace talus::sema {

/// A name as it stands in the source: `x`, `Matrix<Float>` or `move(by:)`.
struct WrittenName {
  Name name;
  Location location;
  std::span<TypeRepr* const> genericArguments;
  std::span<const Name> labels;

  /// Of a NameExpr or a MemberExpr, which must outlive the result.
  static WrittenName of(const auto& expr) { return {expr.name, expr.location, expr.genericArguments, expr.labels}; }
  TypeRepr asType() const {
    return {.location = location, .name = name, .arguments = {genericArguments.begin(), genericArguments.end()}};
  }
};

/// Where a name stands: alone, before `(…)`, or before a dot or a subscript.
enum class Use : uint8_t { Value, Callee, Base };

struct Candidate {
  FuncDecl* function;
  Nearness nearness;
  /// The type in which it was looked up. Null for a free function or an operator.
  const Type* owner = nullptr;
};

/// The functions that one name can mean at one place. Only the arguments can choose among them.
struct Overloads {
  Name name;
  Location location;
  std::vector<Candidate> candidates;
  /// The arguments come without labels: this is an operator, a function value, or a name like `move(by:)`.
  bool ignoresLabels = false;
};

namespace meaning {

/// Nothing; the error has been reported.
struct Invalid {};
/// A parameter, or a variable of a block around the place.
struct LocalVariable {
  VarDecl* variable;
};
struct TopLevelVariable {
  VarDecl* variable;
};
struct Property {
  PropertyDecl* property;
  const Type* owner; ///< null for a computed variable at the top level
};
/// A case with no payload. One with a payload is a function.
struct EnumCase {
  CaseDecl* enumCase;
  const Type* type;
};
struct TupleElement {
  unsigned index;
  const Type* type;
};

} // namespace meaning

using Meaning = std::variant<meaning::Invalid, meaning::LocalVariable, meaning::TopLevelVariable, meaning::Property,
                             meaning::EnumCase, meaning::TupleElement, Overloads, const Type*, Module*>;

} // namespace talus::sema
