#include "frontend/sema/body/Body.h"

#include "frontend/sema/body/Closures.h"
#include "frontend/sema/body/FunctionValues.h"
#include "frontend/sema/body/Literals.h"

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(StrayInOut, "'&' can stand only before the argument for an 'inout' parameter");
TALUS_DIAGNOSTIC(StrayDiscard, "'_' can stand only in a pattern, or on the left of '='");

/// Owns the pieces for one body, and sends each expression to the one that checks its kind.
class Dispatcher final : ExprChecker {
public:
  Dispatcher(Inference& inference, Scopes& scopes) : inference(inference), scopes(scopes) {}

  void checkBody() { statements.checkBody(scopes.outermost()); }

private:
  Expr* check(Expr* expr, const Type* expected) override {
    if (expr->type) return expr;
    // A long sum or a chain of `?:` is deep only as a tree, and the parser has limited that.
    Nesting nesting = depth.enter(!expr->is<BinaryExpr>() && !expr->is<TernaryExpr>());
    Nesting inExpression = inference.enterExpression();
    if (depth.isExceeded(expr->location)) return build.errorExpr(expr->location);
    return index ? checkForIndex(*expr, expected) : dispatch(*expr, expected);
  }

  Expr* functionValue(Callee& functions, const Type* expected) override {
    return functionValues.check(functions, expected);
  }

  Expr* dispatch(Expr& expr, const Type* expected);
  Expr* checkForIndex(Expr& expr, const Type* expected);

  Inference& inference;
  Scopes& scopes;
  Context& context = inference.solver.context;
  Index* index = inference.solver.declarations.index;
  DepthLimit depth{inference.diagnostics};
  MemberLookup members{inference.solver, scopes, inference.diagnostics};
  NameLookup names{inference.solver, scopes, members, inference.diagnostics};
  ExprBuilder build{inference, scopes};
  Places places{build, scopes, members};
  Conversions conversions{*this, build, scopes, places};
  Literals literals{*this, build, conversions};
  References references{*this, build, depth, names, members, places};
  Calls calls{*this, build, scopes, members, places, conversions, references};
  FunctionValues functionValues{build, scopes, conversions, calls};
  Operators operators{*this, build, names, places, conversions, calls};
  Patterns patterns{*this, build, scopes, names, members, conversions, calls, operators};
  Statements statements{*this, build, depth, scopes, names, conversions, patterns};
  Closures closures{build, scopes, names, statements};
};

/// An error ends the check of an expression, but an editor asks about its other parts too, such as the arguments of a
/// call that is not yet complete. So those that were not reached are checked, each with the best guess at its type.
Expr* Dispatcher::checkForIndex(Expr& expr, const Type* expected) {
  Expr* result = dispatch(expr, expected);
  index->checked[&expr] = result;
  if (!inference.solver.isError(result)) return result;
  auto checkPart = [&](Expr* part, const Type* hint) {
    if (auto* inOut = part->as<InOutExpr>()) part = inOut->place;
    return index->checked.contains(part) ? index->checked[part] : check(part, hint);
  };
  if (auto* apply = expr.as<ApplyExpr>())
    for (size_t i = 0; i < apply->arguments.size(); ++i)
      checkPart(apply->arguments[i].value, index->likelyType(*apply, i));
  if (auto* subscript = expr.as<SubscriptExpr>())
    for (const Argument& argument : subscript->arguments) checkPart(argument.value, nullptr);
  if (auto* binary = expr.as<BinaryExpr>()) {
    Expr* left = checkPart(binary->left, nullptr);
    checkPart(binary->right, left ? left->type : nullptr);
  }
  if (auto* chain = expr.as<ChainExpr>()) checkPart(chain->rest, nullptr);
  if (auto* inOut = expr.as<InOutExpr>()) checkPart(inOut, nullptr);
  return result;
}

Expr* Dispatcher::dispatch(Expr& expr, const Type* expected) {
  switch (expr.kind) {
  case ExprKind::Number: return inference.typedNumber(expr.cast<NumberExpr>(), expected);
  case ExprKind::Bool: return inference.typed(&expr, context.boolType);
  case ExprKind::String: return inference.typed(&expr, context.stringType);
  case ExprKind::Interpolation: return literals.checkInterpolation(expr.cast<InterpolationExpr>());
  case ExprKind::Array: return literals.checkArray(expr.cast<ArrayExpr>(), expected);
  case ExprKind::Tuple: return literals.checkTuple(expr.cast<TupleExpr>(), expected);
  case ExprKind::Closure: return closures.checkClosure(expr.cast<ClosureExpr>(), expected);
  case ExprKind::Ternary: return literals.checkTernary(expr.cast<TernaryExpr>(), expected);
  case ExprKind::Force: return operators.checkForce(expr.cast<ForceExpr>());
  case ExprKind::InOut: return build.fail(expr.location, StrayInOut);
  case ExprKind::Discard: return build.fail(expr.location, StrayDiscard);
  case ExprKind::Assign: return operators.checkAssignment(expr.cast<AssignExpr>());
  case ExprKind::Statement: return statements.checkStatementExpr(expr.cast<StatementExpr>(), expected);
  case ExprKind::Name:
  case ExprKind::Member:
  case ExprKind::TypeName:
    return references.valueOf(references.resolve(&expr, Use::Value, expected), expr.location, expected);
  case ExprKind::Apply: return calls.checkApply(expr.cast<ApplyExpr>(), expected);
  case ExprKind::Subscript: return calls.checkSubscript(expr.cast<SubscriptExpr>(), expected);
  case ExprKind::Unary: return operators.checkUnary(expr.cast<UnaryExpr>(), expected);
  case ExprKind::Binary: return operators.checkBinary(expr.cast<BinaryExpr>(), expected);
  case ExprKind::Nil: return literals.checkNil(expr, expected);
  case ExprKind::Chain: return operators.checkChain(expr.cast<ChainExpr>());
  case ExprKind::Cast:
    return conversions.checkAs(expr.cast<CastExpr>().operand, names.resolveType(*expr.cast<CastExpr>().target));
  case ExprKind::Error:
  // These have their types from the start.
  case ExprKind::Variable:
  case ExprKind::FunctionValue:
  case ExprKind::Call:
  case ExprKind::CallValue:
  case ExprKind::Construct:
  case ExprKind::EnumCase:
  case ExprKind::Field:
  case ExprKind::Index:
  case ExprKind::Accessor:
  case ExprKind::Unwrap:
  case ExprKind::Let:
  case ExprKind::Convert: break;
  }
  return build.errorExpr(expr.location);
}

} // namespace

void checkFunctionBody(FuncDecl& function, Declarations& declarations, Diagnostics& diagnostics) {
  unsigned errorsBefore = diagnostics.errorCount();
  Solver solver(declarations);
  Inference inference(solver, diagnostics);
  Scopes scopes(function, diagnostics);
  declarations.checkedBodies[&function] = false;
  if (!function.result) inference.track(function.result = solver.fresh(), function.location);
  Dispatcher(inference, scopes).checkBody();
  inference.finishStatement();
  declarations.checkedBodies[&function] = diagnostics.errorCount() == errorsBefore && !inference.hadErrorType();
}

} // namespace talus::sema
