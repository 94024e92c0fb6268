// Calls and function values.
#include "frontend/tilgen/FunctionEmitter.h"
#include "frontend/tilgen/Steps.h"

#include <algorithm>

namespace talus::tilgen {
namespace {

std::vector<Type> resultsOfCall(Type callee, const Values& arguments, Type declared) {
  std::vector<Type> results{declared};
  for (size_t i = 0; i < arguments.size(); ++i)
    if (callee.parameters()[i].owned) results.push_back(arguments[i]->type);
  return results;
}

} // namespace

Value* originalOf(Builder& builder, Value* functionValue) {
  Type type = functionValue->type;
  if (type.functionKind() != FunctionKind::Differentiable) return functionValue;
  return builder.value(op::DifferentiableFunctionExtract{functionValue, DerivativeKind::Original},
                       Type::function(FunctionKind::Closure, type.parameters(), type.results()));
}

void FunctionEmitter::appendCaptures(const ast::FuncDecl& callee, Values& values) {
  for (const ast::VarDecl* captured : callee.captures) {
    // A local function captures a variable as it was at the declaration: its snapshot. A use above the declaration
    // comes before that is taken, and reads the variable itself.
    while (captured->snapshotOf && !bindings.contains(captured)) captured = captured->snapshotOf;
    bool isShared = std::ranges::count(callee.sharedVariables, captured) != 0;
    values.push_back(isShared ? bindings.at(captured) : readVariable(*captured));
  }
}

Value* FunctionEmitter::emitClosure(const ast::FuncDecl& callee, const std::vector<Type>& genericArguments, Type type) {
  Value* code = builder.functionRef(parent.functionFor(callee), genericArguments);
  Values captures;
  appendCaptures(callee, captures);
  return builder.value(op::Closure{code, captures}, type);
}

Value* FunctionEmitter::emitCall(const ast::CallExpr& call) {
  Value* result = withArguments(call.self, call.arguments, [&](Values arguments) {
    return invoke(*call.callee.decl, call.callee.genericArguments, std::move(arguments), lower(call.type));
  });
  if (call.type->is(ast::TypeKind::Never)) terminate(op::Unreachable{});
  return result;
}

Value* FunctionEmitter::emitCallOfValue(const ast::CallValueExpr& call) {
  Value* callee = originalOf(builder, emit(*call.callee));
  Value* result = withArguments(nullptr, call.arguments,
                                [&](const Values& arguments) { return apply(callee, arguments, lower(call.type)); });
  if (call.type->is(ast::TypeKind::Never)) terminate(op::Unreachable{});
  return result;
}

Value* FunctionEmitter::withArguments(const ast::Expr* self, const std::vector<ast::Expr*>& arguments,
                                      FunctionRef<Values(Values)> call) {
  Values values(arguments.size() + (self ? 1 : 0));
  std::vector<std::pair<size_t, Place>> inouts;
  auto evaluate = [&](const ast::Expr& argument, size_t index) {
    if (const auto* inout = argument.as<ast::InOutExpr>())
      inouts.emplace_back(index, evaluatePlace(*inout->place));
    else
      values[index] = emit(argument);
  };
  if (self) evaluate(*self, arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) evaluate(*arguments[i], i);
  // `self` is evaluated first, but is the last parameter.
  if (self && self->is<ast::InOutExpr>()) std::rotate(inouts.begin(), inouts.begin() + 1, inouts.end());

  // Places are opened last, so that no other argument reads an array that is being changed.
  for (auto& [index, place] : inouts) values[index] = open(place);
  Values results = call(std::move(values));
  for (size_t i = inouts.size(); i-- > 0;) close(inouts[i].second, results[i + 1]);
  return results[0];
}

Values FunctionEmitter::invoke(const ast::FuncDecl& callee, const ast::TypeList& genericArguments, Values arguments,
                               Type result) {
  if (!callee.builtin.empty() && !parent.hasRule(callee))
    return {emitBuiltin(builder, callee.builtin, std::move(arguments), result, reassociates())};
  std::vector<Type> types = parent.types.lower(genericArguments);
  if (callee.isRequirement) {
    Type type = parent.typeOf(callee).substituted(types);
    return apply(builder.value(op::RequirementRef{callee.symbol, types}, type), arguments, result);
  }
  appendCaptures(callee, arguments);
  return apply(builder.functionRef(parent.functionFor(callee), types), arguments, result);
}

Values FunctionEmitter::apply(Value* callee, const Values& arguments, Type result) {
  return builder.create(op::Apply{callee, arguments}, resultsOfCall(callee->type, arguments, result))->results;
}

/// `@reassociate` holds for a function's closures too.
bool FunctionEmitter::reassociates() const {
  for (const ast::Decl* outer = &decl; outer && outer->is<ast::FuncDecl>(); outer = outer->parent)
    if (outer->cast<ast::FuncDecl>().isReassociated) return true;
  return false;
}

} // namespace talus::tilgen
