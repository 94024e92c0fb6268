// Inference runs one statement at a time. While `let y = 2 * x + 1` is checked, the types of `2`, `1` and `y` may be
// variables of the Solver. Each place in the tree that holds such a type is *tracked*. When the statement ends, the
// literals that are still open get their default types, every tracked place gets its final type, and the Solver starts
// afresh. So no variable outlives its statement, and a later statement cannot change an earlier one's types.
#pragma once

#include "frontend/sema/inference/Solver.h"

namespace talus::sema {

class Inference {
public:
  Inference(Solver& solver, Diagnostics& diagnostics) : solver(solver), diagnostics(diagnostics) {}

  /// Has `slot`, which must stay where it is, overwritten with its final type when the statement ends.
  void track(const Type*& slot, Location location);
  void trackAll(TypeList& slots, Location location);
  /// Gives `expr` a tracked type, which marks it as checked.
  Expr* typed(Expr* expr, const Type* type);
  /// The same for a number, whose value is computed once its type is final.
  Expr* typedNumber(NumberExpr& number, const Type* expected);

  /// While the result lives, `finishStatement` does nothing: a closure's statements are inferred together with the
  /// statement that holds the closure.
  [[nodiscard]] Nesting enterExpression() { return Nesting(expressionDepth); }
  void finishStatement();

  /// Whether this statement has an error already. A type that then stays unknown is not worth a second message.
  bool isPoisoned() const { return sawErrorType || diagnostics.errorCount() != errorsBeforeStatement; }
  /// Whether a finished statement had a type whose error was reported, here or with some declaration.
  bool hadErrorType() const { return everSawErrorType; }
  /// Makes `hadErrorType` true if `type`, which is not tracked, has an error.
  void noteErrorsIn(const Type* type) { everSawErrorType |= type->hasError; }

  Solver& solver;
  Diagnostics& diagnostics;

private:
  void evaluate(NumberExpr& number);

  Context& context = solver.context;
  std::vector<std::pair<const Type**, Location>> openSlots;
  std::vector<NumberExpr*> openNumbers;
  unsigned errorsBeforeStatement = diagnostics.errorCount();
  unsigned expressionDepth = 0;
  bool sawErrorType = false, everSawErrorType = false;
};

} // namespace talus::sema
