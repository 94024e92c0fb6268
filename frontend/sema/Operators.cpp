// Operators: the few that the checker provides, and calls of the others.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NeverNil, "this has the type '{}', which is not optional, so '{}' has no use here");
TALUS_DIAGNOSTIC(CompoundChangesType, "'{}' gives '{}' here, which cannot be stored back in '{}'");

bool isCompoundAssignment(Name name) {
  return name.size() > 1 && name.ends_with('=') && name != "==" && name != "!=" && name != "<=" && name != ">=" &&
         name != "~=" && name != "===" && name != "!==";
}

} // namespace

Expr* BodyChecker::applyOperator(Name name, Location location, std::vector<Expr*> values, const Type* expected) {
  Operands operands;
  for (Expr* value : values) operands.push_back({{.value = value}});
  // Before the lookup, so that little is on the stack while a long chain of operators is checked.
  for (Operand& operand : operands) precheck(operand, nullptr);
  Overloads functions = findOperators(name, location);
  return call(functions, operands, expected);
}

Expr* BodyChecker::checkUnary(UnaryExpr& unary, const Type* expected) {
  if (auto* number = unary.operand->as<NumberExpr>(); number && unary.name == "-" && !unary.isPostfix) {
    number->isNegative = true;
    number->location = unary.location;
    return checkNumber(*number, expected);
  }
  if (!unary.isPostfix) {
    if (leadingDot(*unary.operand)) unary.operand = check(unary.operand, withoutOptional(expected));
    return applyOperator(unary.name, unary.location, {unary.operand}, expected);
  }
  auto* callee = context.make<NameExpr>(unary.location);
  callee->name = library::rangeFrom.name;
  auto* apply = context.make<ApplyExpr>(unary.location);
  apply->callee = callee;
  apply->arguments = {{.value = unary.operand}};
  return check(apply, expected);
}

Expr* BodyChecker::checkBinary(BinaryExpr& binary, const Type* expected) {
  Name name = binary.name;
  if (name == "&&" || name == "||") {
    Expr* left = checkAs(binary.left, context.boolType);
    Expr* right = checkAs(binary.right, context.boolType);
    Expr* shortCut = makeBool(name == "||", binary.location);
    return name == "&&" ? makeChoice(left, right, shortCut) : makeChoice(left, shortCut, right);
  }
  if (name == "??") return checkCoalescing(binary);
  if ((name == "==" || name == "!=") && (binary.left->is<NilExpr>() || binary.right->is<NilExpr>()))
    return checkNilTest(binary);
  if (name == "!=") return checkInequality(binary);
  if (isCompoundAssignment(name)) return checkCompoundAssignment(binary);
  return applyOperator(name, binary.location, {binary.left, binary.right}, expected);
}

Expr* BodyChecker::checkCoalescing(BinaryExpr& binary) {
  Expr* optional = check(binary.left);
  const Type* type = typeOf(optional);
  if (type->hasError) return optional;
  if (!type->isOptional()) return fail(optional->location, NeverNil, solver.describe(type), binary.name);
  const Type* wrapped = type->arguments[0];
  // These can be optional themselves, and must not be made to have the wrapped type.
  bool mayBeOptional = binary.right->is<NilExpr>() || binary.right->is<TernaryExpr>();
  Expr* fallback = check(binary.right, binary.right->is<NilExpr>() ? type : mayBeOptional ? nullptr : wrapped);
  const Type* result = typeOf(fallback)->isOptional() && !solver.head(wrapped)->isOptional() ? type : wrapped;
  VarDecl* payload = makeTemporary(wrapped, binary.location);
  fallback = coerce(fallback, result);
  return makeUnwrap(optional, payload, coerce(read(*payload, binary.location), result), fallback);
}

Expr* BodyChecker::checkNilTest(BinaryExpr& binary) {
  Expr* optional = check(binary.right->is<NilExpr>() ? binary.left : binary.right);
  const Type* type = typeOf(optional);
  if (type->hasError) return optional;
  if (!type->isOptional())
    return fail(optional->location, NeverNil, solver.describe(type), format("{} nil", binary.name));
  bool asksForNil = binary.name == "==";
  return makeUnwrap(optional, makeTemporary(type->arguments[0], binary.location),
                    makeBool(!asksForNil, binary.location), makeBool(asksForNil, binary.location));
}

Expr* BodyChecker::checkInequality(BinaryExpr& binary) {
  Operands operands = operandsOf({{.value = binary.left}, {.value = binary.right}});
  Overloads functions = findOperators(binary.name, binary.location);
  const Candidate* own = choose(functions, operands, nullptr, false);
  if (own && !own->function->isDisfavored) return callCandidate(*own, functions, operands, nullptr);
  functions = findOperators("==", binary.location);
  functions.name = binary.name;
  return applyOperator("!", binary.location, {call(functions, operands, context.boolType)}, context.boolType);
}

Expr* BodyChecker::checkCompoundAssignment(BinaryExpr& binary) {
  Expr* target = check(binary.left);
  Operands operands = operandsOf({{.value = makeInOut(target)}, {.value = binary.right}});
  Overloads functions = findOperators(binary.name, binary.location);
  const Candidate* own = choose(functions, operands, nullptr, false);
  if (own) return callCandidate(*own, functions, operands, nullptr);
  if (isError(operands[0].value)) return operands[0].value;

  functions = findOperators(binary.name.substr(0, binary.name.size() - 1), binary.location);
  functions.name = binary.name;
  operands[0].value = target;
  Expr* result = call(functions, operands, target->type);
  auto* combination = result->as<CallExpr>();
  if (!combination) return result;
  if (combination->arguments[0] != target || !solver.tryUnify(result->type, target->type))
    return fail(binary.location, CompoundChangesType, combination->callee.decl->name, solver.describe(result->type),
                solver.describe(target->type));
  auto* assign = make<AssignExpr>(binary.location, context.voidType);
  assign->target = target;
  assign->value = combination->arguments[1];
  assign->combine = combination->callee;
  trackAll(assign->combine.genericArguments, binary.location);
  return assign;
}

} // namespace talus::sema
