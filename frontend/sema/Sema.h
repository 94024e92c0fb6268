// The type checker, as the rest of the compiler sees it. Each of its folders uses only those listed above it:
//
//   decls/       the tables of names; signatures and written types, resolved on demand; conformance and tangents
//   inference/   type variables and their constraints, for one statement at a time; which types convert
//   lookup/      what a name or a member means at a place
//   overloads/   which of several functions fits some arguments best
//   body/        checks expressions and statements, and rewrites them
//   module/      the rules for declarations, witnesses, flow and captures; symbols; the printed interface
#pragma once

#include "frontend/ast/Context.h"
#include "support/Diagnostics.h"

#include <functional>

namespace talus::sema {

/// Parses the interface of the module `name` (the texts of its entries, one after another) into the same context, and
/// sets its `name` and `isInterface`. Gives null if there is no such module. It is asked once for each name.
using InterfaceLoader = std::function<ast::Module*(ast::Name name)>;

class Index;

/// Checks `module`, and completes its tree. The tree is fit for use only if no error was reported, but what goes into
/// `index` is right in any case.
void check(ast::Module& module, ast::Context& context, const InterfaceLoader& loader, Diagnostics& diagnostics,
           Index* index = nullptr);

struct PrintedDeclaration {
  std::string name;
  std::string text;
};

/// What importers need of a checked module: its imports and top-level declarations, as source with doc comments
/// and no bodies.
std::vector<PrintedDeclaration> printInterface(const ast::Module& module);

} // namespace talus::sema
