#include "frontend/sema/body/Literals.h"

#include "frontend/sema/inference/NeedsContext.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NilNeedsOptional, "'nil' is not a value of '{}'; only an optional can be 'nil'");
TALUS_DIAGNOSTIC(DuplicateTupleLabel, "this tuple has two elements labelled '{}'");

} // namespace

/// Checks expressions that must end up with one type, and gives that type. If none is expected, it is that of the first
/// optional among them, or else that of the first; `[1, nil]` makes it optional.
const Type* Literals::checkAlike(const std::vector<Expr**>& slots, const Type* expected) {
  const Type* common = expected && !solver.head(expected)->is(TypeKind::Variable) ? expected : nullptr;
  if (!common) {
    bool hasNil = false;
    for (Expr** slot : slots) {
      hasNil |= (*slot)->is<NilExpr>();
      if (needsContext(**slot)) continue;
      const Type* type = solver.typeOf(*slot = checker.check(*slot, common));
      if (!type->is(TypeKind::Never) && (!common || (type->isOptional() && !solver.head(common)->isOptional())))
        common = type;
    }
    if (common && hasNil && !solver.head(common)->isOptional()) common = declarations.optionalOf(common);
    if (!common) common = expected ? expected : solver.fresh();
  }
  for (Expr** slot : slots) *slot = conversions.checkAs(*slot, common);
  return common;
}

Expr* Literals::checkArray(ArrayExpr& array, const Type* expected) {
  const Type* wanted = solver.withoutOptional(expected);
  std::vector<Expr**> slots;
  for (Expr*& element : array.elements) slots.push_back(&element);
  const Type* element = nullptr;
  if (wanted) element = wanted->is(TypeKind::Array) ? wanted->arguments[0] : solver.requiredElement(wanted);
  return inference.typed(&array, context.arrayOf(checkAlike(slots, element)));
}

Expr* Literals::checkTuple(TupleExpr& tuple, const Type* expected) {
  const Type* wanted = solver.withoutOptional(expected);
  bool isGuided = wanted && wanted->is(TypeKind::Tuple) && wanted->arguments.size() == tuple.elements.size();
  TypeList types;
  std::vector<Name> labels;
  for (Argument& element : tuple.elements) {
    if (!element.label.empty() && std::ranges::count(labels, element.label) != 0)
      return build.fail(element.value->location, DuplicateTupleLabel, element.label);
    bool isInPlace = isGuided && (element.label.empty() || element.label == wanted->labels[types.size()] ||
                                  wanted->labels[types.size()].empty());
    element.value = checker.check(element.value, isInPlace ? wanted->arguments[types.size()] : nullptr);
    types.push_back(element.value->type);
    labels.push_back(element.label);
  }
  return inference.typed(&tuple, context.tuple(types, labels));
}

Expr* Literals::checkNil(Expr& nil, const Type* expected) {
  const Type* wanted = expected ? solver.head(expected) : nullptr;
  if (wanted && wanted->hasError) return build.errorExpr(nil.location);
  if (!wanted || solver.isUnknown(wanted)) wanted = declarations.optionalOf(solver.fresh());
  if (!wanted->isOptional()) return build.fail(nil.location, NilNeedsOptional, solver.describe(wanted));
  return build.makeOptional(nullptr, wanted, nil.location);
}

Expr* Literals::checkInterpolation(InterpolationExpr& text) {
  for (Expr*& part : text.parts) part = conversions.described(checker.check(part));
  return inference.typed(&text, context.stringType);
}

Expr* Literals::checkTernary(TernaryExpr& ternary, const Type* expected) {
  ternary.condition = conversions.checkAs(ternary.condition, context.boolType);
  return inference.typed(&ternary, checkAlike({&ternary.whenTrue, &ternary.whenFalse}, expected));
}

} // namespace talus::sema
