// Which variables and functions a body names, and two things that follow from it: captures, and the order of globals.
#pragma once

#include "frontend/ast/Walker.h"
#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// What a statement or a body names itself, and not in the closures inside it.
class Uses : Walker {
public:
  explicit Uses(Stmt& stmt);

  std::vector<std::pair<VarDecl*, Location>> variables;
  std::vector<std::pair<FuncDecl*, Location>> functions;
  /// Those of its expressions.
  std::unordered_set<const Type*> types;

private:
  using Walker::visit;
  void visit(Expr& expr) override;
};

/// The top-level constants that have their values once this top-level statement has run; some may have had them before.
std::vector<VarDecl*> constantsSetBy(Stmt& stmt);

/// Fills in the `captures` of the module's local functions and closures.
void findCaptures(const std::vector<FuncDecl*>& functions);

/// Reports top-level code that, through the functions that it names, reads a global before that is set.
void checkGlobalOrder(Module& module, Diagnostics& diagnostics);

} // namespace talus::sema
