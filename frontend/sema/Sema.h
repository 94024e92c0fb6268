// The type checker, as the rest of the compiler sees it.
#pragma once

#include "frontend/ast/Context.h"
#include "support/Diagnostics.h"

#include <functional>

namespace talus::sema {

/// Parses the interface of the module `name` (the texts of its entries, one after another) into the same context, and
/// sets its `name` and `isInterface`. Gives null if there is no such module. It is asked once for each name.
using InterfaceLoader = std::function<ast::Module*(ast::Name name)>;

/// Checks `module`, and completes its tree. The tree is fit for use only if no error was reported.
void check(ast::Module& module, ast::Context& context, const InterfaceLoader& loader, Diagnostics& diagnostics);

struct PrintedDeclaration {
  std::string name;
  std::string text;
};

/// What importers need of a checked module: its imports and top-level declarations, as source with no bodies.
std::vector<PrintedDeclaration> printInterface(const ast::Module& module);

} // namespace talus::sema
