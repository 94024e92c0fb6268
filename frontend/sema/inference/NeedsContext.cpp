#include "frontend/sema/inference/NeedsContext.h"

#include <algorithm>

namespace talus::sema {
namespace {

using namespace ast;

/// The operand that a postfix expression applies to; null for any other expression.
const Expr* postfixOperand(const Expr& expr) {
  if (const auto* member = expr.as<MemberExpr>()) return member->base;
  if (const auto* apply = expr.as<ApplyExpr>()) return apply->callee;
  if (const auto* subscript = expr.as<SubscriptExpr>()) return subscript->base;
  if (const auto* force = expr.as<ForceExpr>()) return force->operand;
  if (const auto* chain = expr.as<ChainExpr>()) return chain->optional;
  return nullptr;
}

} // namespace

const MemberExpr* leadingDot(const Expr& expr) {
  for (const Expr* part = &expr; part && !part->type; part = postfixOperand(*part))
    if (const auto* member = part->as<MemberExpr>(); member && !member->base) return member;
  return nullptr;
}

bool needsContext(const Expr& expr) {
  if (expr.type) return false;
  if (const auto* array = expr.as<ArrayExpr>())
    return !array->elements.empty() &&
           std::ranges::all_of(array->elements, [](const Expr* element) { return needsContext(*element); });
  if (const auto* tuple = expr.as<TupleExpr>())
    return std::ranges::any_of(tuple->elements, [](const Argument& element) { return needsContext(*element.value); });
  if (const auto* ternary = expr.as<TernaryExpr>()) {
    auto isOpen = [](const Expr* branch) { return branch->is<ClosureExpr>() || leadingDot(*branch); };
    return isOpen(ternary->whenTrue) && (isOpen(ternary->whenFalse) || ternary->whenFalse->is<TernaryExpr>());
  }
  return expr.is<ClosureExpr>() || expr.is<NilExpr>() || leadingDot(expr);
}

} // namespace talus::sema
