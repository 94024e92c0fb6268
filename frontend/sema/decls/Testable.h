// A module that is compiled for a `@testable import` exports its internal declarations too, marked `@_testable`.
#pragma once

#include "frontend/ast/Queries.h"

#include <algorithm>

namespace talus::sema {

inline bool isMarked(const ast::Decl& decl, ast::Name attribute) {
  return std::ranges::count(decl.attributes, attribute, &ast::Attribute::name) != 0;
}

/// Whether another module's public `decl` is hidden from `from`.
inline bool isOnlyForTests(const ast::Decl& decl, const ast::Module& from) {
  if (from.isInterface || !isMarked(decl, "_testable")) return false;
  return std::ranges::none_of(from.statements, [&](const ast::Stmt* statement) {
    const auto* import = statement->as<ast::DeclStmt>();
    return import && import->decl->name == decl.module->name && isMarked(*import->decl, "testable");
  });
}

} // namespace talus::sema
