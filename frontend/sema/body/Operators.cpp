#include "frontend/sema/body/Operators.h"

#include "frontend/sema/inference/NeedsContext.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NotAnOptional, "'{}' needs an optional, but this value has the type '{}'");
TALUS_DIAGNOSTIC(NeverNil, "this has the type '{}', which is not optional, so '{}' has no use here");
TALUS_DIAGNOSTIC(AdditionDoesNotAppend, "'+=' adds arrays element by element, and does not append; write 'append(…)'");
TALUS_DIAGNOSTIC(AdditionDoesNotJoin, "'+' adds arrays element by element, and does not join them; write "
                                      "'[a, b].joined()', or use 'append' or 'insert'");
TALUS_DIAGNOSTIC(CompoundChangesType, "'{}' gives '{}' here, which cannot be stored back in '{}'");

bool isCompoundAssignment(Name name) {
  return name.size() > 1 && name.ends_with('=') && name != "==" && name != "!=" && name != "<=" && name != ">=" &&
         name != "~=" && name != "===" && name != "!==";
}

/// Whether it is written as `[x]`. Such an operand of `+` is far more often Swift's way to join than a vector.
bool isLoneElement(const Expr* expr) { return expr->is<ArrayExpr>() && expr->cast<ArrayExpr>().elements.size() == 1; }

bool isLibrarySumOfArrays(Solver& solver, const Expr& sum, const Operands& operands) {
  if (const auto* call = sum.as<CallExpr>(); call && !call->callee.decl->module->isCore()) return false;
  return !solver.isError(&sum) && std::ranges::all_of(operands, [&](const Operand& each) {
    return each.isChecked() && solver.typeOf(each.value)->is(TypeKind::Array);
  });
}

} // namespace

Expr* Operators::applyOperator(Name name, Location location, std::vector<Expr*> values, const Type* expected) {
  Operands operands;
  operands.reserve(values.size());
  for (Expr* value : values) operands.push_back({{.value = value}});
  // A sum of many terms recurses here. Checking the operands before the call keeps the call's frames off the stack.
  for (Operand& operand : operands) calls.precheck(operand, nullptr);
  Callee functions{names.findOperators(name, location)};
  Expr* result = calls.call(functions, operands, expected);
  if (name == "+" && values.size() == 2 && std::ranges::any_of(values, isLoneElement) &&
      isLibrarySumOfArrays(solver, *result, operands))
    inference.diagnostics.warning(location, AdditionDoesNotJoin);
  return result;
}

Expr* Operators::checkUnary(UnaryExpr& unary, const Type* expected) {
  if (auto* number = unary.operand->as<NumberExpr>(); number && unary.name == "-" && !unary.isPostfix) {
    number->isNegative = true;
    number->location = unary.location;
    return inference.typedNumber(*number, expected);
  }
  if (!unary.isPostfix) {
    if (leadingDot(*unary.operand)) unary.operand = checker.check(unary.operand, solver.withoutOptional(expected));
    return applyOperator(unary.name, unary.location, {unary.operand}, expected);
  }
  auto* callee = context.make<NameExpr>(unary.location);
  callee->name = library::rangeFrom.name;
  return checker.check(build.makeCall(callee, {{.value = unary.operand}}), expected);
}

Expr* Operators::checkBinary(BinaryExpr& binary, const Type* expected) {
  Name name = binary.name;
  if (name == "&&" || name == "||") {
    Expr* left = conversions.checkAs(binary.left, context.boolType);
    Expr* right = conversions.checkAs(binary.right, context.boolType);
    Expr* shortCut = build.makeBool(name == "||", binary.location);
    return name == "&&" ? build.makeChoice(left, right, shortCut) : build.makeChoice(left, shortCut, right);
  }
  if (name == "??") return checkCoalescing(binary);
  if ((name == "==" || name == "!=") && (binary.left->is<NilExpr>() || binary.right->is<NilExpr>()))
    return checkNilTest(binary);
  if (name == "!=") return checkInequality(binary);
  if (isCompoundAssignment(name)) return checkCompoundAssignment(binary);
  return applyOperator(name, binary.location, {binary.left, binary.right}, expected);
}

Expr* Operators::checkForce(ForceExpr& force) {
  force.operand = checker.check(force.operand);
  const Type* type = solver.typeOf(force.operand);
  if (type->hasError) return force.operand;
  if (!type->isOptional()) return build.fail(force.location, NotAnOptional, "!", solver.describe(type));
  return inference.typed(&force, type->arguments[0]);
}

Expr* Operators::checkChain(ChainExpr& chain) {
  Expr* optional = checker.check(chain.optional);
  const Type* type = solver.typeOf(optional);
  if (type->hasError) return optional;
  if (!type->isOptional()) return build.fail(chain.location, NotAnOptional, "?", solver.describe(type));
  VarDecl* payload = chain.payload->variable = build.makeTemporary(type->arguments[0], chain.location);
  inference.typed(chain.payload, payload->type);
  Expr* rest = checker.check(chain.rest);
  if (solver.isError(rest)) return rest;
  if (!solver.typeOf(rest)->isOptional())
    rest = build.makeOptional(rest, declarations.optionalOf(rest->type), rest->location);
  return build.makeUnwrap(optional, payload, rest, build.makeOptional(nullptr, rest->type, rest->location));
}

Expr* Operators::checkCoalescing(BinaryExpr& binary) {
  Expr* optional = checker.check(binary.left);
  const Type* type = solver.typeOf(optional);
  if (type->hasError) return optional;
  if (!type->isOptional()) return build.fail(optional->location, NeverNil, solver.describe(type), binary.name);
  const Type* wrapped = type->arguments[0];
  // In `a ?? nil` and `a ?? (c ? b : nil)` the right side is optional too, so the wrapped type would be a wrong hint.
  bool mayBeOptional = binary.right->is<NilExpr>() || binary.right->is<TernaryExpr>();
  Expr* fallback = checker.check(binary.right, binary.right->is<NilExpr>() ? type : mayBeOptional ? nullptr : wrapped);
  const Type* result = solver.typeOf(fallback)->isOptional() && !solver.head(wrapped)->isOptional() ? type : wrapped;
  VarDecl* payload = build.makeTemporary(wrapped, binary.location);
  fallback = conversions.coerce(fallback, result);
  return build.makeUnwrap(optional, payload, conversions.coerce(build.read(*payload, binary.location), result),
                          fallback);
}

Expr* Operators::checkNilTest(BinaryExpr& binary) {
  Expr* optional = checker.check(binary.right->is<NilExpr>() ? binary.left : binary.right);
  const Type* type = solver.typeOf(optional);
  if (type->hasError) return optional;
  if (!type->isOptional())
    return build.fail(optional->location, NeverNil, solver.describe(type), format("{} nil", binary.name));
  bool asksForNil = binary.name == "==";
  return build.makeUnwrap(optional, build.makeTemporary(type->arguments[0], binary.location),
                          build.makeBool(!asksForNil, binary.location), build.makeBool(asksForNil, binary.location));
}

Expr* Operators::checkInequality(BinaryExpr& binary) {
  Operands operands = operandsOf({{.value = binary.left}, {.value = binary.right}});
  Callee functions{names.findOperators(binary.name, binary.location)};
  const Candidate* own = calls.tryChoose(functions, operands);
  if (own && !own->function->isDisfavored) return calls.callCandidate(*own, functions, operands, nullptr);
  functions = {names.findOperators("==", binary.location)};
  // Messages name the operator that was written.
  functions.name = binary.name;
  return applyOperator("!", binary.location, {calls.call(functions, operands, context.boolType)}, context.boolType);
}

Expr* Operators::checkCompoundAssignment(BinaryExpr& binary) {
  Expr* target = checker.check(binary.left);
  Operands operands = operandsOf({{.value = places.makeInOut(target)}, {.value = binary.right}});
  Callee functions{names.findOperators(binary.name, binary.location)};
  bool seemsToAppend = binary.name == "+=" && isLoneElement(binary.right) && solver.typeOf(target)->is(TypeKind::Array);
  const Candidate* own = calls.tryChoose(functions, operands);
  if (seemsToAppend && (!own || own->function->module->isCore()))
    inference.diagnostics.warning(binary.location, AdditionDoesNotAppend);
  if (own) return calls.callCandidate(*own, functions, operands, nullptr);
  if (solver.isError(operands[0].value)) return operands[0].value;

  functions = {names.findOperators(binary.name.substr(0, binary.name.size() - 1), binary.location)};
  functions.name = binary.name;
  operands[0].value = target;
  if (Expr* change = calls.elementwise.change(functions, operands)) return change;
  Expr* result = calls.call(functions, operands, target->type);
  auto* combination = result->as<CallExpr>();
  if (!combination) return result;
  if (combination->arguments[0] != target || !solver.tryUnify(result->type, target->type))
    return build.fail(binary.location, CompoundChangesType, combination->callee.decl->name,
                      solver.describe(result->type), solver.describe(target->type));
  auto* assign = build.make<AssignExpr>(binary.location, context.voidType);
  assign->target = target;
  assign->value = combination->arguments[1];
  assign->combine = combination->callee;
  inference.trackAll(assign->combine.genericArguments, binary.location);
  return assign;
}

Expr* Operators::checkAssignment(AssignExpr& assign) {
  assign.target = checkTarget(assign.target);
  assign.value = conversions.checkAs(assign.value, assign.target->type);
  // In `_ = value`, nothing else may decide the type.
  if (solver.isUnknown(assign.target->type)) solver.addFallback(assign.target->type, context.voidType);
  return inference.typed(&assign, context.voidType);
}

Expr* Operators::checkTarget(Expr* target) {
  if (target->is<DiscardExpr>()) return inference.typed(target, solver.fresh());
  if (auto* tuple = target->as<TupleExpr>()) {
    TypeList types;
    for (Argument& element : tuple->elements) types.push_back((element.value = checkTarget(element.value))->type);
    return inference.typed(tuple, context.tuple(types));
  }
  target = checker.check(target);
  return places.requireMutable(*target, true) ? target : build.errorExpr(target->location);
}

} // namespace talus::sema
