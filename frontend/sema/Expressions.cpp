// Literals, and the expressions that involve no lookup.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NumberOutOfRange, "the literal '{}' does not fit in '{}'");
TALUS_DIAGNOSTIC(NilNeedsOptional, "'nil' is not a value of '{}'; only an optional can be 'nil'");
TALUS_DIAGNOSTIC(NotAnOptional, "'{}' needs an optional, but this value has the type '{}'");
TALUS_DIAGNOSTIC(StrayInOut, "'&' can stand only before the argument for an 'inout' parameter");
TALUS_DIAGNOSTIC(StrayDiscard, "'_' can stand only in a pattern, or on the left of '='");
TALUS_DIAGNOSTIC(BranchWithoutValue, "an 'if' or 'switch' that is used as a value must cover every case, and each of "
                                     "its branches must end in an expression");
TALUS_DIAGNOSTIC(DuplicateTupleLabel, "this tuple has two elements labelled '{}'");

/// The operand that a postfix expression applies to; null for any other expression.
const Expr* postfixOperand(const Expr& expr) {
  if (const auto* member = expr.as<MemberExpr>()) return member->base;
  if (const auto* apply = expr.as<ApplyExpr>()) return apply->callee;
  if (const auto* subscript = expr.as<SubscriptExpr>()) return subscript->base;
  if (const auto* force = expr.as<ForceExpr>()) return force->operand;
  if (const auto* chain = expr.as<ChainExpr>()) return chain->optional;
  return nullptr;
}

int baseOf(std::string_view digits) {
  return digits.starts_with("0x") ? 16 : digits.starts_with("0o") ? 8 : digits.starts_with("0b") ? 2 : 10;
}

} // namespace

const MemberExpr* BodyChecker::leadingDot(const Expr& expr) {
  for (const Expr* part = &expr; part && !part->type; part = postfixOperand(*part))
    if (const auto* member = part->as<MemberExpr>(); member && !member->base) return member;
  return nullptr;
}

bool BodyChecker::needsContext(const Expr& expr) {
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

const Type* BodyChecker::withoutOptional(const Type* type) {
  if (!type) return nullptr;
  for (type = solver.head(type); type->isOptional();) type = solver.head(type->arguments[0]);
  return type;
}

Expr* BodyChecker::check(Expr* expr, const Type* expected) {
  if (expr->type) return expr;
  // A long sum or a chain of `?:` is deep only as a tree, and the parser has limited that.
  Nesting nesting(depth, !expr->is<BinaryExpr>() && !expr->is<TernaryExpr>()), inExpression(expressionDepth);
  if (isTooDeep(expr->location)) return errorExpr(expr->location);
  return checkUnchecked(*expr, expected);
}

Expr* BodyChecker::checkUnchecked(Expr& expr, const Type* expected) {
  switch (expr.kind) {
  case ExprKind::Number: return checkNumber(expr.cast<NumberExpr>(), expected);
  case ExprKind::Bool: return typed(&expr, context.boolType);
  case ExprKind::String: return typed(&expr, context.stringType);
  case ExprKind::Interpolation:
    for (Expr*& part : expr.cast<InterpolationExpr>().parts) part = described(check(part));
    return typed(&expr, context.stringType);
  case ExprKind::Array: return checkArray(expr.cast<ArrayExpr>(), expected);
  case ExprKind::Tuple: return checkTuple(expr.cast<TupleExpr>(), expected);
  case ExprKind::Closure: return checkClosure(expr.cast<ClosureExpr>(), expected);
  case ExprKind::Ternary: {
    auto& ternary = expr.cast<TernaryExpr>();
    ternary.condition = checkAs(ternary.condition, context.boolType);
    return typed(&expr, checkAlike({&ternary.whenTrue, &ternary.whenFalse}, expected));
  }
  case ExprKind::Force: return checkForce(expr.cast<ForceExpr>());
  case ExprKind::InOut: return fail(expr.location, StrayInOut);
  case ExprKind::Discard: return fail(expr.location, StrayDiscard);
  case ExprKind::Assign: return checkAssignment(expr.cast<AssignExpr>());
  case ExprKind::Statement: return checkStatementExpr(expr.cast<StatementExpr>(), expected);
  case ExprKind::Name:
  case ExprKind::Member:
  case ExprKind::TypeName: return valueOf(reference(&expr, Use::Value, expected), expr.location, expected);
  case ExprKind::Apply: return checkApply(expr.cast<ApplyExpr>(), expected);
  case ExprKind::Subscript: return checkSubscript(expr.cast<SubscriptExpr>(), expected);
  case ExprKind::Unary: return checkUnary(expr.cast<UnaryExpr>(), expected);
  case ExprKind::Binary: return checkBinary(expr.cast<BinaryExpr>(), expected);
  case ExprKind::Nil: return checkNil(expr, expected);
  case ExprKind::Chain: return checkChain(expr.cast<ChainExpr>());
  case ExprKind::Cast: return checkAs(expr.cast<CastExpr>().operand, resolveType(*expr.cast<CastExpr>().target));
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
  return errorExpr(expr.location);
}

Expr* BodyChecker::checkNumber(NumberExpr& number, const Type* expected) {
  openNumbers.push_back(&number);
  const Type* wanted = expected ? solver.head(expected) : context.voidType;
  if (wanted->is(TypeKind::Double) || wanted->is(TypeKind::Float) || (wanted->is(TypeKind::Int) && !number.isFloating))
    return typed(&number, wanted);
  return typed(&number, solver.fresh(number.isFloating ? Literal::Floating : Literal::Integer));
}

void BodyChecker::evaluate(NumberExpr& number) {
  std::string digits(number.text);
  std::erase(digits, '_');
  int base = baseOf(digits);
  uint64_t magnitude = 0;
  bool fitsInWord =
      !number.isFloating &&
      std::from_chars(digits.data() + (base == 10 ? 0 : 2), digits.data() + digits.size(), magnitude, base).ec ==
          std::errc();
  number.integer = static_cast<int64_t>(number.isNegative ? 0 - magnitude : magnitude);
  if (number.type->is(TypeKind::Float))
    number.real = fitsInWord ? static_cast<float>(magnitude) : std::strtof(digits.c_str(), nullptr);
  else
    number.real = fitsInWord ? static_cast<double>(magnitude) : std::strtod(digits.c_str(), nullptr);
  if (number.isNegative && (number.isFloating || number.real != 0)) number.real = -number.real;

  bool fits = std::isfinite(number.real) && (fitsInWord || base == 10 || base == 16);
  if (number.type->is(TypeKind::Int)) fits = fitsInWord && magnitude <= uint64_t(INT64_MAX) + number.isNegative;
  if (!fits && !number.type->hasError) diagnostics.error(number.location, NumberOutOfRange, number.text, *number.type);
}

/// Checks expressions that must end up with one type, and gives that type.
const Type* BodyChecker::checkAlike(const std::vector<Expr**>& slots, const Type* expected) {
  const Type* common = expected && !solver.head(expected)->is(TypeKind::Variable) ? expected : nullptr;
  if (!common) {
    bool hasNil = false;
    for (Expr** slot : slots) {
      hasNil |= (*slot)->is<NilExpr>();
      if (needsContext(**slot)) continue;
      const Type* type = typeOf(*slot = check(*slot, common));
      if (!type->is(TypeKind::Never) && (!common || (type->isOptional() && !solver.head(common)->isOptional())))
        common = type;
    }
    if (common && hasNil && !solver.head(common)->isOptional()) common = declarations.optionalOf(common);
    if (!common) common = expected ? expected : solver.fresh();
  }
  for (Expr** slot : slots) *slot = checkAs(*slot, common);
  return common;
}

Expr* BodyChecker::checkArray(ArrayExpr& array, const Type* expected) {
  const Type* wanted = withoutOptional(expected);
  std::vector<Expr**> slots;
  for (Expr*& element : array.elements) slots.push_back(&element);
  const Type* element = nullptr;
  if (wanted) element = wanted->is(TypeKind::Array) ? wanted->arguments[0] : solver.requiredElement(wanted);
  return typed(&array, context.arrayOf(checkAlike(slots, element)));
}

Expr* BodyChecker::checkTuple(TupleExpr& tuple, const Type* expected) {
  const Type* wanted = withoutOptional(expected);
  bool isGuided = wanted && wanted->is(TypeKind::Tuple) && wanted->arguments.size() == tuple.elements.size();
  TypeList types;
  std::vector<Name> labels;
  for (Argument& element : tuple.elements) {
    if (!element.label.empty() && std::ranges::count(labels, element.label) != 0)
      return fail(element.value->location, DuplicateTupleLabel, element.label);
    bool isInPlace = isGuided && (element.label.empty() || element.label == wanted->labels[types.size()] ||
                                  wanted->labels[types.size()].empty());
    element.value = check(element.value, isInPlace ? wanted->arguments[types.size()] : nullptr);
    types.push_back(element.value->type);
    labels.push_back(element.label);
  }
  return typed(&tuple, context.tuple(types, labels));
}

Expr* BodyChecker::checkNil(Expr& nil, const Type* expected) {
  const Type* wanted = expected ? solver.head(expected) : nullptr;
  if (wanted && wanted->hasError) return errorExpr(nil.location);
  if (!wanted || solver.isUnknown(wanted)) wanted = declarations.optionalOf(solver.fresh());
  if (!wanted->isOptional()) return fail(nil.location, NilNeedsOptional, solver.describe(wanted));
  return makeOptional(nullptr, wanted, nil.location);
}

Expr* BodyChecker::checkForce(ForceExpr& force) {
  force.operand = check(force.operand);
  const Type* type = typeOf(force.operand);
  if (type->hasError) return force.operand;
  if (!type->isOptional()) return fail(force.location, NotAnOptional, "!", solver.describe(type));
  return typed(&force, type->arguments[0]);
}

Expr* BodyChecker::checkChain(ChainExpr& chain) {
  Expr* optional = check(chain.optional);
  const Type* type = typeOf(optional);
  if (type->hasError) return optional;
  if (!type->isOptional()) return fail(chain.location, NotAnOptional, "?", solver.describe(type));
  VarDecl* payload = chain.payload->variable = makeTemporary(type->arguments[0], chain.location);
  typed(chain.payload, payload->type);
  Expr* rest = check(chain.rest);
  if (isError(rest)) return rest;
  if (!typeOf(rest)->isOptional()) rest = makeOptional(rest, declarations.optionalOf(rest->type), rest->location);
  return makeUnwrap(optional, payload, rest, makeOptional(nullptr, rest->type, rest->location));
}

Expr* BodyChecker::checkStatementExpr(StatementExpr& expr, const Type* expected) {
  if (!givesValue(*expr.statement, false)) return fail(expr.location, BranchWithoutValue);
  giveValue(expr.statement, StmtKind::Yield);
  const Type* type = expected ? expected : solver.fresh();
  const Type* outer = std::exchange(current.yieldType, type);
  check(*expr.statement);
  current.yieldType = outer;
  return typed(&expr, type);
}

Expr* BodyChecker::described(Expr* value) {
  const Type* type = typeOf(value);
  bool hasDescription = (type->is(TypeKind::Nominal) || type->is(TypeKind::Parameter)) &&
                        solver.probe([&] { return solver.require({type, declarations.known.describable}); });
  if (!hasDescription) return value;
  return checkAs(makeMember(value, library::description.name, value->location), context.stringType);
}

Expr* BodyChecker::read(VarDecl& variable, Location location) {
  auto* expr = make<VariableExpr>(location, variable.type);
  expr->variable = &variable;
  return expr;
}

Expr* BodyChecker::makeField(Expr* base, unsigned index, const Type* type, PropertyDecl* property) {
  auto* field = make<FieldExpr>(base->location, type);
  field->base = base;
  field->index = index;
  field->property = property;
  return field;
}

Expr* BodyChecker::makeBool(bool value, Location location) {
  auto* literal = make<BoolExpr>(location, context.boolType);
  literal->value = value;
  return literal;
}

Expr* BodyChecker::makeChoice(Expr* condition, Expr* whenTrue, Expr* whenFalse) {
  auto* choice = make<TernaryExpr>(condition->location, whenTrue->type);
  choice->condition = condition;
  choice->whenTrue = whenTrue;
  choice->whenFalse = whenFalse;
  return choice;
}

Expr* BodyChecker::makeOptional(Expr* payload, const Type* optional, Location location) {
  auto* value = make<EnumCaseExpr>(location, optional);
  Name name = payload ? library::optionalSome.name : library::optionalNone.name;
  value->enumCase = &names.members(*declarations.known.optional, name)[0]->cast<CaseDecl>();
  if (payload) value->payload = {payload};
  return value;
}

Expr* BodyChecker::makeUnwrap(Expr* optional, VarDecl* payload, Expr* whenSome, Expr* whenNone) {
  auto* unwrap = make<UnwrapExpr>(optional->location, whenSome->type);
  unwrap->optional = optional;
  unwrap->payload = payload;
  unwrap->whenSome = whenSome;
  unwrap->whenNone = whenNone;
  return unwrap;
}

Expr* BodyChecker::makeLet(VarDecl* variable, Expr* value, Expr* body) {
  auto* let = make<LetExpr>(value->location, body->type);
  let->variable = variable;
  let->value = value;
  let->body = body;
  return let;
}

Expr* BodyChecker::makeMember(Expr* base, Name name, Location location) {
  auto* member = context.make<MemberExpr>(location);
  member->base = base;
  member->name = name;
  return member;
}

Expr* BodyChecker::makeMethodCall(Expr* base, Name name, Argument argument) {
  auto* apply = context.make<ApplyExpr>(base->location);
  apply->callee = makeMember(base, name, base->location);
  apply->arguments = {argument};
  return apply;
}

} // namespace talus::sema
