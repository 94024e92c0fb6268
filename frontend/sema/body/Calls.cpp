#include "frontend/sema/body/Calls.h"

#include "frontend/sema/inference/Mismatch.h"
#include "frontend/sema/inference/NeedsContext.h"
#include "frontend/sema/overloads/CallErrors.h"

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
TALUS_DIAGNOSTIC(BadArrayIndex, "an array's index must be one 'Int' or a range, not '{}'{}");

/// The `self` of `self.init`, if that is what `callee` is; else null.
Expr* delegationTarget(Expr* callee) {
  auto* member = callee->as<MemberExpr>();
  if (!member || member->name != "init" || !member->base) return nullptr;
  auto* base = member->base->as<NameExpr>();
  return base && base->name == "self" ? base : nullptr;
}

} // namespace

Expr* Calls::checkApply(ApplyExpr& apply, const Type* expected) {
  Expr* delegator = delegationTarget(apply.callee);
  if (delegator && !scopes.function().instance) return build.fail(apply.location, DelegationOutsideInitializer);
  if (auto* closure = apply.callee->as<ClosureExpr>()) closure->function->isArgument = true;
  Reference callee = references.resolve(apply.callee, Use::Callee, expected);
  if (callee.type) callee = references.memberOf(callee.type, nullptr, {"init", apply.callee->location}, Use::Callee);
  Operands operands = operandsOf(apply.arguments);
  if (Index* index = declarations.index) {
    Index::Callees& callees = index->callees[&apply];
    callees.value = callee.value;
    for (const Candidate& candidate : callee.functions.candidates) callees.functions.push_back(candidate.function);
  }
  if (callee.value || callee.module)
    return callValue(references.valueOf(std::move(callee), apply.location, nullptr), operands, apply.location);
  if (Expr* total = elementwise.nestedSum(callee.functions, operands)) return total;
  Expr* result = call(callee.functions, operands, expected);
  return delegator ? delegate(delegator, result) : result;
}

/// `self.init(…)` is `self = made`. If `made` is `nil`, an `init?` returns `nil` in turn.
Expr* Calls::delegate(Expr* self, Expr* made) {
  Location location = made->location;
  const Type* type = scopes.function().instance->type;
  if (scopes.function().isFailable && solver.typeOf(made)->isOptional() && !type->isOptional()) {
    auto* exit = context.make<ReturnStmt>(location);
    exit->value = context.make<NilExpr>(location);
    auto* failure = context.make<StatementExpr>(location);
    failure->statement = exit;
    VarDecl* payload = build.makeTemporary(solver.typeOf(made)->arguments[0], location);
    made = build.makeUnwrap(made, payload, build.read(*payload, location), checker.check(failure, payload->type));
  }
  auto* assign = context.make<AssignExpr>(location);
  assign->target = self;
  assign->value = made;
  return checker.check(assign);
}

/// An `Int` index of an array is built in. Any other subscript is checked as a call of its getter, which then becomes
/// an AccessorExpr, so that it can be assigned to.
Expr* Calls::checkSubscript(SubscriptExpr& subscript, const Type* expected) {
  Reference owner = references.resolve(subscript.base, Use::Base, nullptr);
  const Type* named = owner.type;
  Expr* base = named ? nullptr : references.valueOf(std::move(owner), subscript.base->location, nullptr);
  Operands operands = operandsOf(subscript.arguments);
  const Type* type = solver.head(named ? named : base->type);
  bool isPlainIndex = base && type->is(TypeKind::Array) && operands.size() == 1 && operands[0].label.empty();
  if (isPlainIndex) {
    Expr* index = operands[0].value = checker.check(operands[0].value);
    if (solver.tryUnify(index->type, context.intType)) {
      auto* element = build.make<IndexExpr>(subscript.location, type->arguments[0]);
      element->array = base;
      element->index = index;
      return element;
    }
  }
  Reference found = references.memberOf(type, base, {"subscript", subscript.location}, Use::Callee);
  if (found.value) return found.value;
  if (type->is(TypeKind::Array) && !tryChoose(found.functions, operands)) {
    if (std::ranges::any_of(operands, [&](const Operand& each) { return solver.isError(each.value); }))
      return build.errorExpr(subscript.location);
    return build.fail(subscript.location, BadArrayIndex,
                      join(operands, [&](const Operand& each) { return describe(solver, each); }),
                      operands.size() > 1 ? "; write 'a[i][j]', or use a 'Matrix'" : "");
  }
  Expr* result = call(found.functions, operands, expected);
  auto* getterCall = result->as<CallExpr>();
  if (!getterCall) return result;
  auto* accessor = build.make<AccessorExpr>(subscript.location, result->type);
  accessor->base = base;
  accessor->property = &getterCall->callee.decl->parent->cast<PropertyDecl>();
  accessor->indices = getterCall->arguments;
  inference.trackAll(accessor->genericArguments = getterCall->callee.genericArguments, subscript.location);
  return accessor;
}

Expr* Calls::callValue(Expr* callee, Operands& operands, Location location) {
  if (solver.isUnknown(callee->type)) {
    TypeList parameters(operands.size());
    for (const Type*& parameter : parameters) parameter = solver.fresh();
    solver.tryUnify(callee->type, context.function(parameters, solver.fresh()));
  }
  const Type* type = solver.typeOf(callee);
  if (type->is(TypeKind::Error)) {
    for (Operand& operand : operands) precheck(operand, nullptr);
    return callee;
  }
  if (!type->is(TypeKind::Function) && !members.findMembers(type, "callAsFunction").empty()) {
    Reference method = references.resolve(build.makeMember(callee, "callAsFunction", location), Use::Callee, nullptr);
    return method.value ? method.value : call(method.functions, operands, nullptr);
  }
  if (!type->is(TypeKind::Function)) return build.fail(location, NotCallable, solver.describe(type));
  size_t count = type->arguments.size();
  if (operands.size() != count)
    return build.fail(location, ValueArgumentCount, count, count == 1 ? "" : "s", operands.size());
  for (const Operand& operand : operands)
    if (!operand.label.empty()) return build.fail(operand.value->location, ValueArgumentLabel, operand.label);
  passAll(operands, type->arguments, type->inouts, type->result, nullptr);
  places.shareAmongClosures(operands, nullptr, false);
  auto* result = build.make<CallValueExpr>(location, type->result);
  result->callee = callee;
  for (const Operand& operand : operands) result->arguments.push_back(operand.value);
  places.checkExclusiveAccess(result->arguments, nullptr);
  return result;
}

Expr* Calls::call(Callee& functions, Operands& operands, const Type* expected) {
  auto labelsDiffer = [&](const Candidate& candidate) {
    return !matchLabels(*candidate.function, operands, functions.ignoresLabels);
  };
  if (!isOperatorName(functions.name)) {
    if (std::ranges::all_of(functions.candidates, labelsDiffer)) {
      reportLabels(inference, functions, operands);
      return build.errorExpr(functions.location);
    }
    std::erase_if(functions.candidates, labelsDiffer);
    // With one function, each operand gets its parameter's type as a hint, and a mismatch is reported at the operand.
    if (functions.candidates.size() == 1 && !functions.candidates[0].function->isElementwise)
      return callCandidate(functions.candidates[0], functions, operands, expected);
  }
  std::optional<Choice> outcome = choose(functions, operands, expected);
  if (!outcome) return build.errorExpr(functions.location);
  if (Expr* spread = elementwise.call(functions, operands, *outcome)) return spread;
  if (const auto* best = std::get_if<choice::Best>(&*outcome))
    return callCandidate(*best->candidate, functions, operands, expected);
  if (const auto* tie = std::get_if<choice::Ambiguous>(&*outcome))
    reportAmbiguity(inference, functions, *tie->first->function, *tie->second->function);
  else
    reportNoFit(inference, functions, operands);
  return build.errorExpr(functions.location);
}

const Candidate* Calls::tryChoose(const Overloads& functions, Operands& operands, const Type* expected) {
  std::optional<Choice> outcome = choose(functions, operands, expected);
  const auto* best = outcome ? std::get_if<choice::Best>(&*outcome) : nullptr;
  return best ? best->candidate : nullptr;
}

/// Checks as many operands as the Resolver needs for an answer. Gives nothing if one of them has an error.
std::optional<Choice> Calls::choose(const Overloads& functions, Operands& operands, const Type* expected) {
  for (size_t i = 0; i < operands.size(); ++i) {
    // The `.i` of `Matrix<Complex<Double>>([[0, .i]])` needs the type before an initializer has been chosen.
    bool isOpenLiteral = !operands[i].isChecked() && operands[i].value->is<ArrayExpr>();
    precheck(operands[i], isOpenLiteral ? resolver.onlyArrayType(functions, operands, i) : nullptr);
  }
  while (std::ranges::none_of(operands, [&](const Operand& operand) { return solver.isError(operand.value); })) {
    Choice outcome = resolver.choose(functions, operands, expected);
    const auto* request = std::get_if<choice::CheckFunctionFirst>(&outcome);
    if (!request) return outcome;
    const Type* wanted = context.function(request->signature->arguments, solver.fresh(), request->signature->inouts);
    Operand& operand = operands[request->operand];
    operand.value =
        operand.functions ? checker.functionValue(*operand.functions, wanted) : checker.check(operand.value, wanted);
    operand.functions.reset();
  }
  return std::nullopt;
}

void Calls::precheck(Operand& operand, const Type* hint) {
  Expr* value = operand.value;
  if (operand.isChecked() || operand.functions || needsContext(*value)) return;
  if (auto* inOut = value->as<InOutExpr>()) {
    operand.value = places.makeInOut(checker.check(inOut->place));
  } else if (value->is<NameExpr>() || value->is<MemberExpr>()) {
    Reference found = references.resolve(value, Use::Value, hint);
    if (found.namesFunctions())
      operand.functions = std::move(found.functions);
    else
      operand.value = references.valueOf(std::move(found), value->location, hint);
  } else {
    operand.value = checker.check(value, hint);
  }
}

Expr* Calls::callCandidate(const Candidate& candidate, const Callee& functions, Operands& operands,
                           const Type* expected) {
  FuncDecl& function = *candidate.function;
  solver.unmet.reset();
  std::optional<Instance> instance = instantiate(solver, function, candidate.owner);
  if (!instance) {
    reportMismatch(inference, functions.location, candidate.owner,
                   declarations.selfType(*ownerContext(function), function));
    return build.errorExpr(functions.location);
  }
  std::vector<unsigned> positions = *matchLabels(function, operands, functions.ignoresLabels);
  if (Index* index = declarations.index) {
    Decl* constructed = declarations.constructedBy(function);
    index->addFunction(functions.location, function, constructed, Index::Certainty::Chosen);
    for (size_t i = 0; i < operands.size(); ++i)
      index->addLabel(operands[i].labelLocation, function, constructed, positions[i]);
  }
  TypeList types;
  types.reserve(positions.size());
  std::vector<bool> inouts;
  for (unsigned position : positions) {
    const Type* type = argumentType(function, instance->parameters, position);
    types.push_back(type ? type : solver.fresh());
    inouts.push_back(function.parameters[position]->isInout);
  }
  passAll(operands, types, inouts, instance->result, expected);
  places.shareAmongClosures(operands, function.isMutating ? functions.base : nullptr,
                            declarations.constructedBy(function) != nullptr);

  std::vector<Expr*> arguments(function.parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    if (function.parameters[i]->isVariadic)
      arguments[i] = build.make<ArrayExpr>(functions.location, instance->parameters[i]);
  for (size_t i = 0; i < operands.size(); ++i) {
    Expr* value = operands[i].value;
    // These labels mark a point or a direction, so the literals of `gradient(at: (1, 2))` are taken for Doubles.
    if (operands[i].label == "at" || operands[i].label == "along") solver.preferDouble(value->type);
    if (!function.parameters[positions[i]]->isVariadic) {
      arguments[positions[i]] = value;
      continue;
    }
    if (function.describesArguments && operands.front().label == "format") value = conversions.asFormatArgument(value);
    if (function.describesArguments && !solver.typeOf(value = conversions.described(value))->is(TypeKind::String)) {
      auto* text = build.make<InterpolationExpr>(value->location, context.stringType);
      text->parts = {value};
      value = text;
    }
    arguments[positions[i]]->cast<ArrayExpr>().elements.push_back(value);
  }
  // After an error in an argument, a generic result may be inferred wrongly, and would cause more errors.
  if (function.result->hasParameter &&
      std::ranges::any_of(operands, [&](Operand& each) { return solver.isError(each.value); }))
    return build.errorExpr(functions.location);
  return buildCall(function, *instance, std::move(arguments), functions);
}

/// Passes the operands in an order that lets their types inform each other. In `a.reduce(0) { $0 + $1 }`, the `0` must
/// come before the closure, whose `$0` has its type.
void Calls::passAll(Operands& operands, const TypeList& types, const std::vector<bool>& inouts, const Type* result,
                    const Type* expected) {
  // A result that is a bare `T` takes the expected type only after the checked operands have had their say: in
  // `let x: Int? = max(a, b)`, T is Int and the result is wrapped.
  bool isResultOpen = solver.head(result)->is(TypeKind::Variable);
  if (!isResultOpen) applyHint(result, expected);
  enum Turn : uint8_t {
    Optional,   ///< checked, and optional: a plain operand converts to its type, but not the reverse
    Plain,      ///< checked
    Contextual, ///< like `nil` or `.zero`
    Function,   ///< a closure, or a name of functions
    Last,       ///< see `waitsForFunction`
  };
  std::vector<Turn> turns;
  turns.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = operands[i];
    precheck(operand, types[i]);
    if (operand.isChecked())
      turns.push_back(solver.typeOf(operand.value)->isOptional() ? Optional : Plain);
    else
      turns.push_back(operand.isFunction() ? Function : Contextual);
  }
  for (Turn turn : {Optional, Plain, Contextual, Function, Last}) {
    if (turn == Contextual && isResultOpen && std::ranges::any_of(turns, [](Turn each) { return each > Plain; }))
      applyHint(result, expected);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (turn == Contextual && turns[i] == turn && waitsForFunction(*operands[i].value, types[i])) turns[i] = Last;
      if (turns[i] != turn) continue;
      operands[i].value = pass(operands[i], types[i], inouts[i]);
      // After an error, the operands that follow must not decide this parameter's type in its place.
      if (solver.isError(operands[i].value) && solver.head(types[i])->is(TypeKind::Variable))
        solver.tryUnify(types[i], context.errorType);
    }
  }
}

Expr* Calls::pass(Operand& operand, const Type* type, bool isInout) {
  Expr* value =
      operand.functions ? checker.functionValue(*operand.functions, type) : checker.check(operand.value, type);
  if (solver.isError(value)) return value;
  if (value->is<InOutExpr>() != isInout)
    return build.fail(value->location, isInout ? MissingAmpersand : ExtraAmpersand);
  if (!isInout) return conversions.coerce(value, type);
  solver.unmet.reset();
  if (solver.tryUnify(value->type, type)) return value;
  reportMismatch(inference, value->location, value->type, type);
  return build.errorExpr(value->location);
}

/// Whether a `.name` must wait until the functions among the operands are checked. In `reduce(.zero, +)`, only the `+`
/// can tell whose `zero` is meant. `.pi` need not wait, since it is known to be a number's.
bool Calls::waitsForFunction(const Expr& argument, const Type* type) {
  const MemberExpr* dot = leadingDot(argument);
  return dot && solver.isUnknown(type) &&
         (dot->name == "init" || declarations.names.members(*declarations.known.real, dot->name).empty());
}

/// Binds the variables in a call's `result` so that it is the `expected` type, or what that wraps, if it can be.
void Calls::applyHint(const Type* result, const Type* expected) {
  if (!expected || !result->hasVariable || solver.isUnknown(expected)) return;
  // In `let g: Double? = gradient(…)`, only the operands can tell whether the tangent is `Double?` or `Double`.
  if (solver.head(result)->is(TypeKind::Tangent) && solver.head(expected)->isOptional()) return;
  if (!solver.tryUnify(result, expected) && solver.head(expected)->isOptional())
    solver.tryUnify(result, solver.withoutOptional(expected));
}

Expr* Calls::buildCall(FuncDecl& function, Instance& instance, std::vector<Expr*> arguments, const Callee& functions) {
  Location location = functions.location;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!arguments[i])
      arguments[i] = build.callDefault(*function.parameters[i]->defaultFunction, instance.generics, location);
  Decl* constructed = declarations.constructedBy(function);
  if (constructed && constructed->is<CaseDecl>()) {
    auto* value = build.make<EnumCaseExpr>(location, instance.result);
    value->enumCase = &constructed->cast<CaseDecl>();
    value->payload = std::move(arguments);
    return value;
  }
  if (constructed) {
    auto* value = build.make<ConstructExpr>(location, instance.result);
    value->fields = std::move(arguments);
    // A `let` with an initial value is a field, but no parameter of the memberwise initializer.
    const std::vector<PropertyDecl*>& fields = constructed->cast<NominalDecl>().fields;
    for (size_t i = 0; function.result->is(TypeKind::Nominal) && i < fields.size(); ++i)
      if (fields[i]->defaultFunction && !fields[i]->isMutable)
        value->fields.insert(value->fields.begin() + i,
                             build.callDefault(*fields[i]->defaultFunction, instance.generics, location));
    return value;
  }
  auto* result = build.make<CallExpr>(location, instance.result);
  result->callee = {&function, std::move(instance.generics)};
  inference.trackAll(result->callee.genericArguments, location);
  result->arguments = std::move(arguments);
  if (declarations.index) declarations.index->addValue(location, *result);
  if (function.self) result->self = function.self->isInout ? places.makeInOut(functions.base) : functions.base;
  places.checkExclusiveAccess(result->arguments, result->self);
  return result;
}

} // namespace talus::sema
