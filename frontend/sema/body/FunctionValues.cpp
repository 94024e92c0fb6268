#include "frontend/sema/body/FunctionValues.h"

#include "frontend/sema/overloads/CallErrors.h"

#include <algorithm>

namespace talus::sema {
namespace {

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

Expr* FunctionValues::check(Callee& functions, const Type* expected) {
  Location location = functions.location;
  const Type* type = solver.withoutOptional(expected);
  if (type && type->is(TypeKind::Error)) return build.errorExpr(location);
  if (!functions.candidates.empty() && (!type || !type->is(TypeKind::Function))) type = guessFunctionType(functions);
  if (!type || !type->is(TypeKind::Function)) return build.errorExpr(location);
  auto isMutating = [](const Candidate& each) { return each.function->self && each.function->self->isInout; };
  if (std::erase_if(functions.candidates, isMutating) != 0 && functions.candidates.empty())
    return build.fail(location, MutatingMethodAsValue, functions.name);

  Expr* base = functions.base;
  VarDecl* boundBase = base ? build.makeTemporary(base->type, location) : nullptr;
  if (base) functions.base = build.read(*boundBase, location);
  functions.ignoresLabels = true;
  ClosureExpr* closure = conversions.makeClosure(type, location, [&](const std::vector<Argument>& parameters) {
    return forward(functions, operandsOf(parameters), type->result);
  });
  if (solver.isError(closure->function->body->statements[0]->cast<ReturnStmt>().value))
    return build.errorExpr(location);
  if (const FunctionRef* direct = forwardedFunction(*closure->function)) {
    auto* value = build.make<FunctionValueExpr>(location, closure->type);
    value->function = *direct;
    inference.trackAll(value->function.genericArguments, location);
    return value;
  }
  return base ? build.makeLet(boundBase, base, closure) : closure;
}

/// The body of the closure, whose parameters are the `operands`.
Expr* FunctionValues::forward(Callee& functions, Operands operands, const Type* result) {
  Location location = functions.location;
  auto takes = [&](const Candidate& each) { return matchLabels(*each.function, operands, true).has_value(); };
  // As in `zip(a, b).map(*)`, a function of several parameters takes a tuple apart.
  if (operands.size() == 1 && solver.typeOf(operands[0].value)->is(TypeKind::Tuple) &&
      !calls.tryChoose(functions, operands)) {
    VarDecl& whole = *scopes.function().parameters[0];
    Operands parts;
    for (const Type* part : solver.head(whole.type)->arguments)
      parts.push_back({{.value = build.makeField(build.read(whole, location), parts.size(), part)}});
    std::swap(operands, parts);
    if (std::ranges::none_of(functions.candidates, takes)) std::swap(operands, parts);
  }
  // In `matrices.reduce(.identity(2), matmul)`, nothing says what is accumulated, so it is taken to be an element.
  if (operands.size() == 2 && solver.isUnknown(operands[0].value->type) &&
      !calls.tryChoose(functions, operands, result))
    solver.attempt([&] {
      return solver.unify(operands[0].value->type, operands[1].value->type) &&
             calls.tryChoose(functions, operands, result);
    });
  if (std::ranges::any_of(functions.candidates, takes)) return calls.call(functions, operands, result);
  return build.fail(location, FunctionParameterCount, functions.name, operands.size(), operands.size() == 1 ? "" : "s");
}

/// Keeps one candidate, and gives a function type with its number of parameters. The user's nearest function comes
/// first, and a tie among those is an error. Of the library's, the one with the smallest type is taken: for
/// `let f = sin`, that of scalars.
const Type* FunctionValues::guessFunctionType(Overloads& functions) {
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
    reportAmbiguity(inference, functions, *candidates[0].function, *candidates[1].function);
    return nullptr;
  }
  functions.candidates.resize(1);
  const Type* declared = declarations.typeOf(*candidates[0].function);
  TypeList parameters(declared->arguments.size());
  for (const Type*& parameter : parameters) parameter = solver.fresh();
  return context.function(parameters, solver.fresh(), declared->inouts);
}

} // namespace talus::sema
