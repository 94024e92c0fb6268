// Calls, once it is known what is called: passing the arguments, and building the checked call.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NotCallable, "a value of the type '{}' cannot be called");
TALUS_DIAGNOSTIC(ValueArgumentCount, "this function takes {} argument{}, not {}");
TALUS_DIAGNOSTIC(ValueArgumentLabel, "a function value takes no labels; remove '{}:'");
TALUS_DIAGNOSTIC(MissingAmpersand, "this argument is changed by the call, so it needs '&' before it");
TALUS_DIAGNOSTIC(ExtraAmpersand, "this parameter is not 'inout'; remove the '&'");
TALUS_DIAGNOSTIC(DelegationOutsideInitializer,
                 "'init' can be called on a value only as 'self.init', in an initializer");

/// The parameter `self` of `self.init`, if that is what `callee` is.
Expr* delegationTarget(Expr* callee) {
  auto* member = callee->as<MemberExpr>();
  if (!member || member->name != "init" || !member->base) return nullptr;
  auto* base = member->base->as<NameExpr>();
  return base && base->name == "self" ? base : nullptr;
}

} // namespace

Operands BodyChecker::operandsOf(const std::vector<Argument>& arguments) {
  Operands operands;
  operands.reserve(arguments.size());
  for (const Argument& argument : arguments) operands.push_back({argument});
  return operands;
}

Expr* BodyChecker::checkApply(ApplyExpr& apply, const Type* expected) {
  Expr* delegator = delegationTarget(apply.callee);
  if (delegator && !current.function->instance) return fail(apply.location, DelegationOutsideInitializer);
  Reference callee = reference(apply.callee, Use::Callee, expected);
  if (callee.type) {
    MemberExpr initializer;
    initializer.location = apply.callee->location;
    initializer.name = "init";
    callee = memberOf(callee.type, nullptr, initializer, Use::Callee);
  }
  Operands operands = operandsOf(apply.arguments);
  if (callee.value || callee.module)
    return callValue(valueOf(std::move(callee), apply.location, nullptr), operands, apply.location);
  Expr* result = call(callee.functions, operands, expected);
  return delegator ? delegate(delegator, result) : result;
}

/// `self.init(…)` is `self = made`. If that is `nil`, an `init?` fails in turn.
Expr* BodyChecker::delegate(Expr* self, Expr* made) {
  Location location = made->location;
  const Type* type = current.function->instance->type;
  if (current.function->isFailable && typeOf(made)->isOptional() && !type->isOptional()) {
    auto* exit = context.make<ReturnStmt>(location);
    exit->value = context.make<NilExpr>(location);
    auto* failure = context.make<StatementExpr>(location);
    failure->statement = exit;
    VarDecl* payload = makeTemporary(typeOf(made)->arguments[0], location);
    made = makeUnwrap(made, payload, read(*payload, location), check(failure, payload->type));
  }
  auto* assign = context.make<AssignExpr>(location);
  assign->target = self;
  assign->value = made;
  return checkAssignment(*assign);
}

Expr* BodyChecker::callValue(Expr* callee, Operands& operands, Location location) {
  if (solver.isUnknown(callee->type)) {
    TypeList parameters(operands.size());
    for (const Type*& parameter : parameters) parameter = solver.fresh();
    solver.tryUnify(callee->type, context.function(parameters, solver.fresh()));
  }
  const Type* type = typeOf(callee);
  if (type->is(TypeKind::Error)) {
    for (Operand& operand : operands) precheck(operand, nullptr);
    return callee;
  }
  if (!type->is(TypeKind::Function) && !findMembers(type, "callAsFunction").empty()) {
    Reference method = reference(makeMember(callee, "callAsFunction", location), Use::Callee, nullptr);
    return method.value ? method.value : call(method.functions, operands, nullptr);
  }
  if (!type->is(TypeKind::Function)) return fail(location, NotCallable, solver.describe(type));
  size_t count = type->arguments.size();
  if (operands.size() != count)
    return fail(location, ValueArgumentCount, count, count == 1 ? "" : "s", operands.size());
  for (const Operand& operand : operands)
    if (!operand.label.empty()) return fail(operand.value->location, ValueArgumentLabel, operand.label);
  passAll(operands, type->arguments, type->inouts, type->result, nullptr);
  auto* result = make<CallValueExpr>(location, type->result);
  result->callee = callee;
  for (const Operand& operand : operands) result->arguments.push_back(operand.value);
  checkExclusiveAccess(result->arguments, nullptr);
  return result;
}

Expr* BodyChecker::call(Overloads& functions, Operands& operands, const Type* expected) {
  auto labelsDiffer = [&](const Candidate& candidate) {
    return !matchLabels(*candidate.function, operands, functions.ignoresLabels);
  };
  bool isOperator = isOperatorName(functions.name);
  if (!isOperator) {
    if (std::ranges::all_of(functions.candidates, labelsDiffer)) {
      reportLabels(functions, operands);
      return errorExpr(functions.location);
    }
    std::erase_if(functions.candidates, labelsDiffer);
  }
  const Candidate* chosen = functions.candidates.size() == 1 && !isOperator
                                ? &functions.candidates[0]
                                : choose(functions, operands, expected, true);
  return chosen ? callCandidate(*chosen, functions, operands, expected) : errorExpr(functions.location);
}

Expr* BodyChecker::callCandidate(const Candidate& candidate, Overloads& functions, Operands& operands,
                                 const Type* expected) {
  FuncDecl& function = *candidate.function;
  solver.unmet.reset();
  std::optional<Instance> instance = instantiate(candidate);
  if (!instance) {
    reportMismatch(functions.location, candidate.owner, declarations.selfType(*ownerContext(function), function));
    return errorExpr(functions.location);
  }
  std::vector<unsigned> positions = *matchLabels(function, operands, functions.ignoresLabels);
  TypeList types;
  std::vector<bool> inouts;
  for (unsigned position : positions) {
    const Type* type = typeOfOne(function, *instance, position);
    types.push_back(type ? type : solver.fresh());
    inouts.push_back(function.parameters[position]->isInout);
  }
  passAll(operands, types, inouts, instance->result, expected);

  std::vector<Expr*> arguments(function.parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    if (function.parameters[i]->isVariadic) arguments[i] = make<ArrayExpr>(functions.location, instance->parameters[i]);
  for (size_t i = 0; i < operands.size(); ++i) {
    Expr* value = operands[i].value;
    if (operands[i].label == "at" || operands[i].label == "along") solver.preferDouble(value->type);
    if (!function.parameters[positions[i]]->isVariadic) {
      arguments[positions[i]] = value;
      continue;
    }
    if (function.describesArguments && !typeOf(value = described(value))->is(TypeKind::String)) {
      auto* text = make<InterpolationExpr>(value->location, context.stringType);
      text->parts = {value};
      value = text;
    }
    arguments[positions[i]]->cast<ArrayExpr>().elements.push_back(value);
  }
  // A generic result says nothing once an argument has failed.
  if (function.result->hasParameter &&
      std::ranges::any_of(operands, [&](Operand& each) { return isError(each.value); }))
    return errorExpr(functions.location);
  return buildCall(function, *instance, std::move(arguments), functions);
}

/// In `reduce(.zero, +)` only the function can tell whose `zero` is meant, while `.pi` is known to be a number's.
bool BodyChecker::waitsForFunction(const Expr& argument, const Type* type) {
  const MemberExpr* dot = leadingDot(argument);
  return dot && solver.isUnknown(type) &&
         (dot->name == "init" || names.members(*declarations.known.real, dot->name).empty());
}

/// In an order that lets types flow: first the arguments that know their own, and closures last.
void BodyChecker::passAll(Operands& operands, const TypeList& types, const std::vector<bool>& inouts,
                          const Type* result, const Type* expected) {
  bool isResultOpen = solver.head(result)->is(TypeKind::Variable);
  if (!isResultOpen) applyHint(result, expected);
  enum Turn : uint8_t { Optional, Plain, Contextual, Function, Last };
  std::vector<Turn> turns;
  for (size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = operands[i];
    precheck(operand, types[i]);
    if (operand.isChecked())
      turns.push_back(typeOf(operand.value)->isOptional() ? Optional : Plain);
    else
      turns.push_back(operand.functions || operand.value->is<ClosureExpr>() ? Function : Contextual);
  }
  for (Turn turn : {Optional, Plain, Contextual, Function, Last}) {
    if (turn == Contextual && isResultOpen && std::ranges::any_of(turns, [](Turn each) { return each > Plain; }))
      applyHint(result, expected);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (turn == Contextual && turns[i] == turn && waitsForFunction(*operands[i].value, types[i])) turns[i] = Last;
      if (turns[i] != turn) continue;
      operands[i].value = pass(operands[i], types[i], inouts[i]);
      // Its parameter's type must not be inferred, wrongly, from the arguments that follow.
      if (isError(operands[i].value) && solver.head(types[i])->is(TypeKind::Variable))
        solver.tryUnify(types[i], context.errorType);
    }
  }
}

Expr* BodyChecker::pass(Operand& operand, const Type* type, bool isInout) {
  Expr* value = operand.functions ? functionValue(*operand.functions, type) : check(operand.value, type);
  if (isError(value)) return value;
  if (value->is<InOutExpr>() != isInout) return fail(value->location, isInout ? MissingAmpersand : ExtraAmpersand);
  if (!isInout) return coerce(value, type);
  solver.unmet.reset();
  if (solver.tryUnify(value->type, type)) return value;
  reportMismatch(value->location, value->type, type);
  return errorExpr(value->location);
}

void BodyChecker::precheck(Operand& operand, const Type* hint) {
  Expr* value = operand.value;
  if (operand.isChecked() || operand.functions || needsContext(*value)) return;
  if (auto* inOut = value->as<InOutExpr>()) {
    operand.value = makeInOut(check(inOut->place));
  } else if (value->is<NameExpr>() || value->is<MemberExpr>()) {
    Reference found = reference(value, Use::Value, hint);
    if (found.functions.name.empty())
      operand.value = valueOf(std::move(found), value->location, hint);
    else
      operand.functions = std::move(found.functions);
  } else {
    operand.value = check(value, hint);
  }
}

void BodyChecker::applyHint(const Type* result, const Type* expected) {
  if (!expected || !result->hasVariable || solver.isUnknown(expected)) return;
  // A tangent that is not yet known may be the optional itself, or only what goes into it.
  if (solver.head(result)->is(TypeKind::Tangent) && solver.head(expected)->isOptional()) return;
  if (!solver.tryUnify(result, expected) && solver.head(expected)->isOptional())
    solver.tryUnify(result, withoutOptional(expected));
}

Expr* BodyChecker::callDefault(FuncDecl& provider, const TypeList& generics, Location location) {
  TypeList arguments(generics.begin(), generics.begin() + provider.generics.size());
  auto* result = make<CallExpr>(location, declarations.substitute(provider.result, arguments));
  result->callee = {&provider, std::move(arguments)};
  trackAll(result->callee.genericArguments, location);
  return result;
}

Expr* BodyChecker::buildCall(FuncDecl& function, Instance& instance, std::vector<Expr*> arguments,
                             Overloads& functions) {
  Location location = functions.location;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!arguments[i])
      arguments[i] = callDefault(*function.parameters[i]->defaultFunction, instance.generics, location);
  Decl* constructed = declarations.constructedBy(function);
  if (constructed && constructed->is<CaseDecl>()) {
    auto* value = make<EnumCaseExpr>(location, instance.result);
    value->enumCase = &constructed->cast<CaseDecl>();
    value->payload = std::move(arguments);
    return value;
  }
  if (constructed) {
    auto* value = make<ConstructExpr>(location, instance.result);
    value->fields = std::move(arguments);
    const std::vector<PropertyDecl*>& fields = constructed->cast<NominalDecl>().fields;
    for (size_t i = 0; function.result->is(TypeKind::Nominal) && i < fields.size(); ++i)
      if (fields[i]->defaultFunction && !fields[i]->isMutable)
        value->fields.insert(value->fields.begin() + i,
                             callDefault(*fields[i]->defaultFunction, instance.generics, location));
    return value;
  }
  auto* result = make<CallExpr>(location, instance.result);
  result->callee = {&function, std::move(instance.generics)};
  trackAll(result->callee.genericArguments, location);
  result->arguments = std::move(arguments);
  if (function.self) result->self = function.self->isInout ? makeInOut(functions.base) : functions.base;
  checkExclusiveAccess(result->arguments, result->self);
  return result;
}

} // namespace talus::sema
