#pragma once

#include "frontend/ast/Decl.h"
#include "frontend/ast/Type.h"

namespace talus::ast {

/// The text of `@extern(c, "symbol")`, or else the function's own name.
inline Name cSymbolOf(const FuncDecl& function) {
  for (const Attribute& attribute : function.attributes)
    if (attribute.name == "extern" && attribute.arguments.size() == 2)
      if (const auto* text = attribute.arguments[1].value->as<StringExpr>()) return text->value;
  return function.name;
}

inline bool isPlainCScalar(const Type* type) {
  return type->is(TypeKind::Int) || type->is(TypeKind::Double) || type->is(TypeKind::Float) || type->is(TypeKind::Bool);
}

} // namespace talus::ast
