// Closures, and functions as values.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(ClosureParameterCount, "this closure takes {} argument{}, but it will be given {}");
TALUS_DIAGNOSTIC(FunctionParameterCount, "'{}' does not take the {} argument{} that it will be given");
TALUS_DIAGNOSTIC(MutatingMethodAsValue, "the mutating method '{}' cannot be used as a value; call it in a closure");

/// The function that `closure` passes its parameters to, if it does nothing else and that can stand for it.
const FunctionRef* forwardedFunction(const FuncDecl& closure) {
  const auto* call = closure.body->statements[0]->cast<ReturnStmt>().value->as<CallExpr>();
  if (!call || call->self) return nullptr;
  const FuncDecl& callee = *call->callee.decl;
  if (!callee.builtin.empty() || !callee.runtimeName.empty() || callee.isExternC || callee.isRequirement)
    return nullptr;
  auto isPassedOn = [](const Expr* argument, const VarDecl* parameter) {
    if (const auto* inOut = argument->as<InOutExpr>()) argument = inOut->place;
    return argument->is<VariableExpr>() && argument->cast<VariableExpr>().variable == parameter;
  };
  return std::ranges::equal(call->arguments, closure.parameters, isPassedOn) ? &call->callee : nullptr;
}

} // namespace

Expr* BodyChecker::checkClosure(ClosureExpr& closure, const Type* expected) {
  FuncDecl& function = *closure.function;
  adopt(function);
  function.progress = Progress::Done;
  declarations.resolveGenerics(function);
  const Type* wanted = withoutOptional(expected);
  if (wanted && wanted->is(TypeKind::Error)) return errorExpr(closure.location);
  if (wanted && !wanted->is(TypeKind::Function)) wanted = nullptr;
  if (wanted && !adaptParameters(closure, wanted)) return errorExpr(closure.location);

  auto settle = [&](const TypeRepr* annotation, const Type* offered) {
    const Type* type = annotation ? resolveType(*annotation) : offered ? offered : solver.fresh();
    if (annotation && offered) solver.tryUnify(type, offered);
    return type;
  };
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    VarDecl& parameter = *function.parameters[i];
    parameter.module = function.module;
    parameter.parent = &function;
    parameter.isParameter = true;
    parameter.isInout |= wanted && wanted->inouts[i];
    track(parameter.type = settle(parameter.annotation, wanted ? wanted->arguments[i] : nullptr), parameter.location);
  }
  track(function.result = settle(function.resultAnnotation, wanted ? wanted->result : nullptr), closure.location);
  declarations.resolvedFunctions.push_back(&function);
  checkBody(function);
  if (isPoisoned() && solver.isUnknown(function.result)) return errorExpr(closure.location);
  bool returnsNothing = std::ranges::none_of(function.body->statements, [](const Stmt* stmt) {
    const auto* exit = stmt->as<ReturnStmt>();
    return exit && exit->value && !exit->value->is<ConvertExpr>();
  });
  if (returnsNothing && solver.isUnknown(function.result)) solver.addFallback(function.result, context.voidType);
  return typed(&closure, declarations.typeOf(function));
}

/// Gives the closure as many parameters as `wanted` has.
bool BodyChecker::adaptParameters(ClosureExpr& closure, const Type* wanted) {
  FuncDecl& function = *closure.function;
  size_t count = function.parameters.size(), given = wanted->arguments.size();
  const Type* sole = given == 1 ? solver.head(wanted->arguments[0]) : context.voidType;
  bool takesTupleApart = count > 1 && given == 1 && sole->is(TypeKind::Tuple);
  if (takesTupleApart) given = sole->arguments.size();
  if (count > given || (count < given && !closure.hasImplicitParameters)) {
    diagnostics.error(closure.location, ClosureParameterCount, count, count == 1 ? "" : "s", given);
    return false;
  }
  while (function.parameters.size() < given) function.parameters.push_back(context.make<VarDecl>(closure.location));
  if (!takesTupleApart) return true;
  if (function.resultAnnotation || !solver.head(wanted->result)->isVoid()) addImplicitReturn(*function.body);
  destructureParameter(function, sole);
  return true;
}

/// Turns `{ a, b in … }` into `{ pair in let (a, b) = pair; … }`.
void BodyChecker::destructureParameter(FuncDecl& function, const Type* tuple) {
  auto* pattern = context.make<TuplePattern>(function.location);
  for (VarDecl* part : function.parameters) {
    auto* binding = context.make<BindingPattern>(part->location);
    binding->variable = part;
    if (part->annotation) solver.tryUnify(resolveType(*part->annotation), tuple->arguments[pattern->elements.size()]);
    pattern->elements.push_back(binding);
  }
  function.parameters = {declarations.makeParameter(function, "", "", tuple)};
  auto* binding = context.make<BindingStmt>(function.location);
  binding->pattern = pattern;
  binding->value = read(*function.parameters[0], function.location);
  function.body->statements.insert(function.body->statements.begin(), binding);
}

ClosureExpr* BodyChecker::makeClosure(const Type* type, Location location,
                                      const std::function<Expr*(Operands&)>& body) {
  FuncDecl* function = declarations.makeFunction(FuncRole::Closure, "", *current.function);
  adopt(*function);
  function->location = location;
  track(function->result = type->result, location);
  auto outer = std::exchange(current, {function});
  Operands operands;
  for (size_t i = 0; i < type->arguments.size(); ++i) {
    VarDecl* parameter = declarations.makeParameter(*function, "", "", type->arguments[i]);
    parameter->isInout = type->inouts[i];
    track(parameter->type, location);
    function->parameters.push_back(parameter);
    Expr* value = read(*parameter, location);
    operands.push_back({{.value = parameter->isInout ? makeInOut(value) : value}});
  }
  Expr* value = body(operands);
  if (solver.head(type->result)->isVoid() && !typeOf(value)->isVoid())
    value = makeLet(makeTemporary(value->type, location), value, make<TupleExpr>(location, context.voidType));
  function->body = declarations.bodyReturning(coerce(value, type->result));
  current = std::move(outer);
  declarations.resolvedFunctions.push_back(function);
  auto* closure = make<ClosureExpr>(location, context.function(type->arguments, type->result, type->inouts));
  closure->function = function;
  return closure;
}

/// With no context: the type of the only candidate, or of the library's plainest, which for `sin` is the scalar one.
const Type* BodyChecker::guessFunctionType(Overloads& functions) {
  auto rank = [&](const Candidate& each) {
    const FuncDecl& function = *each.function;
    bool isLibrary = function.module->isCore();
    return std::tuple(isLibrary, function.isDisfavored, each.nearness,
                      isLibrary ? declarations.typeOf(function)->size : 0);
  };
  std::ranges::sort(functions.candidates, {},
                    [&](const Candidate& each) { return std::tuple(rank(each), each.function->location.line()); });
  const std::vector<Candidate>& candidates = functions.candidates;
  if (candidates.size() > 1 && rank(candidates[0]) == rank(candidates[1]) &&
      !candidates[0].function->module->isCore()) {
    reportAmbiguity(functions, *candidates[0].function, *candidates[1].function);
    return nullptr;
  }
  functions.candidates.resize(1);
  const Type* declared = declarations.typeOf(*candidates[0].function);
  TypeList parameters(declared->arguments.size());
  for (const Type*& parameter : parameters) parameter = solver.fresh();
  return context.function(parameters, solver.fresh(), declared->inouts);
}

Expr* BodyChecker::functionValue(Overloads& functions, const Type* expected) {
  Location location = functions.location;
  const Type* type = withoutOptional(expected);
  if (type && type->is(TypeKind::Error)) return errorExpr(location);
  if (!functions.candidates.empty() && (!type || !type->is(TypeKind::Function))) type = guessFunctionType(functions);
  if (!type || !type->is(TypeKind::Function)) return errorExpr(location);
  auto isMutating = [](const Candidate& each) { return each.function->self && each.function->self->isInout; };
  if (std::erase_if(functions.candidates, isMutating) != 0 && functions.candidates.empty())
    return fail(location, MutatingMethodAsValue, functions.name);

  Expr* base = functions.base;
  VarDecl* boundBase = base ? makeTemporary(base->type, location) : nullptr;
  if (base) functions.base = read(*boundBase, location);
  functions.ignoresLabels = true;
  ClosureExpr* closure = makeClosure(type, location, [&](Operands& operands) {
    auto takes = [&](const Candidate& each) { return matchLabels(*each.function, operands, true).has_value(); };
    // As in `zip(a, b).map(*)`, a function of several parameters takes a tuple apart.
    if (operands.size() == 1 && typeOf(operands[0].value)->is(TypeKind::Tuple) &&
        !choose(functions, operands, nullptr, false)) {
      VarDecl& whole = *current.function->parameters[0];
      Operands parts;
      for (const Type* part : solver.head(whole.type)->arguments)
        parts.push_back({{.value = makeField(read(whole, location), parts.size(), part)}});
      std::swap(operands, parts);
      if (std::ranges::none_of(functions.candidates, takes)) std::swap(operands, parts);
    }
    if (std::ranges::any_of(functions.candidates, takes)) return call(functions, operands, type->result);
    return fail(location, FunctionParameterCount, functions.name, operands.size(), operands.size() == 1 ? "" : "s");
  });
  if (isError(closure->function->body->statements[0]->cast<ReturnStmt>().value)) return errorExpr(location);
  if (const FunctionRef* direct = forwardedFunction(*closure->function)) {
    auto* value = make<FunctionValueExpr>(location, closure->type);
    value->function = *direct;
    trackAll(value->function.genericArguments, location);
    return value;
  }
  return base ? makeLet(boundBase, base, closure) : closure;
}

} // namespace talus::sema
