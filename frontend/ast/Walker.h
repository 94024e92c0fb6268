#pragma once

#include "frontend/ast/Decl.h"
#include "frontend/ast/Stmt.h"

namespace talus::ast {

/// Visits a checked body in the order in which it runs. It does not enter closures or local functions.
class Walker {
public:
  virtual ~Walker() = default;
  virtual void visit(Expr& expr) { visitParts(expr); }
  virtual void visit(Stmt& stmt) { visitParts(stmt); }
  virtual void visit(Pattern& pattern) { visitParts(pattern); }

protected:
  void visitParts(Expr& expr);
  void visitParts(Stmt& stmt);
  void visitParts(Pattern& pattern);
  void visitConditions(const std::vector<Condition>& conditions);
  void visitLabels(const SwitchCase& switchCase);

  /// Skips those that are null.
  template <class... Nodes> void visitEach(Nodes*... nodes) { ((nodes ? visit(*nodes) : void()), ...); }
  template <class T> void visitAll(const std::vector<T*>& nodes) {
    for (T* node : nodes) visit(*node);
  }
};

} // namespace talus::ast
