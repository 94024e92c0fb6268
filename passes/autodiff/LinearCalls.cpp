#include "passes/autodiff/LinearCalls.h"

#include "passes/autodiff/Positions.h"

namespace talus::autodiff {
namespace {

/// The helper with this name. The first request makes it from `body`, which takes the arguments and gives the results.
Function& helper(Differentiator& differentiator, const std::string& name, const Function& origin, Type type,
                 FunctionRef<Values(Builder&, ValueSpan)> body) {
  if (Function* known = differentiator.module.findFunction(name)) return *known;
  Function& function = differentiator.createFunction(name, type, origin);
  Builder builder(function, function.entry());
  builder.returnValues(body(builder, function.entry().arguments));
  return function;
}

Value* areZero(Differentiator& differentiator, Builder& builder, ValueSpan values) {
  Value* all = builder.boolean(true);
  for (Value* value : values) all = builder.binary(Op::And, all, differentiator.tangents.isZero(builder, value));
  return all;
}

Values zerosIf(Differentiator& differentiator, Builder& builder, Value* condition, const Values& values) {
  auto zeros = [&](Builder& inner) {
    Values all = values;
    for (Value*& value : all)
      if (value->type.holdsFloats()) value = differentiator.tangents.zeroLike(inner, value);
    return all;
  };
  return builder.ifThenElse(condition, zeros, [&](Builder&) { return values; });
}

} // namespace

Function& exactAtZero(Differentiator& differentiator, Function& function, const Indices& linear) {
  std::string suffix = listed("$exact", linear);
  if (function.name.ends_with(suffix)) return function;
  std::string name = function.name + suffix;
  Function& exact = helper(differentiator, name, function, function.type(), [&](Builder& builder, ValueSpan given) {
    Value* isZero = areZero(differentiator, builder, pick(given, linear));
    return zerosIf(differentiator, builder, isZero, builder.call(function, given));
  });
  // A caller may hold a reference to one of the rules, so they are set once.
  if (exact.rules.empty()) exact.rules = function.rules;
  exact.parameterOrigins = function.parameterOrigins;
  return exact;
}

Value* bindAllButLinear(Differentiator& differentiator, Builder& builder, Function& function, const Indices& linear,
                        ValueSpan arguments) {
  Indices bound = positionsWhere(arguments.size(), [&](size_t i) { return !contains(linear, i); });
  // A closure binds the last parameters.
  Indices order = linear;
  order.insert(order.end(), bound.begin(), bound.end());
  std::vector<Parameter> parameters;
  for (int position : order) parameters.push_back({function.parameters[position].type});
  Type type = Type::function(FunctionKind::Thin, parameters, function.results);
  Function& code = helper(differentiator, function.name + listed("$along", linear), function, type,
                          [&](Builder& body, ValueSpan given) {
                            Values reordered(given.size());
                            for (size_t i = 0; i < order.size(); ++i) reordered[order[i]] = given[i];
                            return body.call(function, reordered);
                          });
  return builder.closure(builder.functionRef(code), pick(arguments, bound));
}

Value* pullbackExactAtZero(Differentiator& differentiator, Builder& builder, const Function& owner, Value* pullback) {
  std::vector<Parameter> parameters = pullback->type.parameters();
  parameters.push_back({pullback->type});
  Type type = Type::function(FunctionKind::Thin, parameters, pullback->type.results());
  Function& code = helper(differentiator, owner.name + ".$exact", owner, type, [&](Builder& body, ValueSpan given) {
    ValueSpan seeds = given.first(given.size() - 1);
    Value* isZero = areZero(differentiator, body, seeds);
    return zerosIf(differentiator, body, isZero, body.apply(given.back(), seeds));
  });
  return builder.closure(builder.functionRef(code), {&pullback, 1});
}

} // namespace talus::autodiff
