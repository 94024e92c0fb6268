// Gives a hand-written rule the shape that `Rule` describes.
//
// The user's linear function deals in `TangentVector`s, puts `self` first, and changes the tangent of an `inout`
// parameter in place. TIL's takes and gives values of the original types, in the order of parameters and results.
// For a rule `vjpF` on arrays:
//
//   func @vjpF.$thunk(%x) {                             func @vjpF.$linear(%seed, %pullback, %x) {
//     %y, %pullback = the fields of vjpF(%x)              %t = apply %pullback, (derived [project] %seed)
//     return %y, (closure @vjpF.$linear, %pullback, %x)   return (derived [lift] %x, %t)
//   }                                                   }
#include "frontend/tilgen/Steps.h"
#include "frontend/tilgen/TypeLowering.h"

#include <algorithm>

namespace talus::tilgen {
namespace {

/// The fields of what a written rule returns: `(value, pullback)` or `(value, differential)`.
constexpr int valueField = 0;
constexpr int linearField = 1;

Value* derived(Builder& builder, DerivedOperation operation, const Values& arguments, Type result) {
  return builder.value(op::Derived{operation, arguments}, result);
}

class RuleAdapter {
public:
  RuleAdapter(Module& module, Function& written, const Rule& rule, bool isMethod)
      : module(module), written(written), rule(rule), isPullback(rule.kind == DerivativeKind::Vjp),
        userLinear(written.results[0].fields()[linearField]),
        results(resultsOf(written.results[0].fields()[valueField], written.parameters)), userOrder(rule.parameters) {
    if (isMethod && userOrder.back() + 1 == static_cast<int>(written.parameters.size()))
      std::ranges::rotate(userOrder, userOrder.end() - 1);
    for (int parameter : rule.parameters) inputs.push_back(written.parameters[parameter].type);
  }

  Function* makeThunk() {
    Function& thunk = *createFunction(".$thunk", written.parameters, results);
    Builder builder(thunk, thunk.createEntry(), written.location);
    const Values& arguments = thunk.entry().arguments;
    Values values = builder.apply(reference(builder, written), arguments);
    Values captures{builder.extract(values[0], {linearField})};
    values[0] = builder.extract(values[0], {valueField});
    // `lift` needs the value that each tangent belongs to, for its shape.
    for (size_t i = 0; i < outputs().size(); ++i)
      if (needsShape(outputs()[i])) captures.push_back(isPullback ? arguments[rule.parameters[i]] : values[i]);
    values.push_back(builder.closure(reference(builder, makeLinear(typesOf(captures))), captures));
    thunk.results = typesOf(values);
    builder.returnValues(values);
    return &thunk;
  }

private:
  static bool needsShape(Type type) { return !type.isFloat(); }
  /// The types of what TIL's linear function gives.
  const std::vector<Type>& outputs() const { return isPullback ? inputs : results; }
  bool isInout(int parameter) const { return written.parameters[parameter].owned; }
  size_t positionAmongInputs(int parameter) const {
    return std::ranges::find(rule.parameters, parameter) - rule.parameters.begin();
  }
  size_t positionAmongResults(int inout) const {
    return 1 + std::count_if(written.parameters.begin(), written.parameters.begin() + inout,
                             [](const Parameter& parameter) { return parameter.owned; });
  }
  Value* reference(Builder& builder, Function& function) const {
    return builder.functionRef(function, ownGenericArguments(written.genericCount));
  }

  Function* createFunction(std::string_view suffix, std::vector<Parameter> parameters, std::vector<Type> resultTypes) {
    return module.createFunction({.name = written.name + std::string(suffix),
                                  .sourceName = written.sourceName,
                                  .home = written.home,
                                  .location = written.location,
                                  .genericCount = written.genericCount,
                                  .parameters = std::move(parameters),
                                  .results = std::move(resultTypes),
                                  .travels = written.travels,
                                  .isLibrary = written.isLibrary});
  }

  Function& makeLinear(const std::vector<Type>& captures) {
    std::vector<Parameter> parameters;
    for (Type type : isPullback ? results : inputs) parameters.push_back({type});
    size_t firstCapture = parameters.size();
    for (Type type : captures) parameters.push_back({type});
    Function& linear = *createFunction(".$linear", std::move(parameters), outputs());
    Builder builder(linear, linear.createEntry(), written.location);
    const Values& arguments = linear.entry().arguments;
    Values tangents = isPullback ? callPullback(builder, arguments[firstCapture], arguments)
                                 : callDifferential(builder, arguments[firstCapture], arguments);
    size_t nextShape = firstCapture + 1;
    for (size_t i = 0; i < tangents.size(); ++i)
      tangents[i] =
          lift(builder, tangents[i], outputs()[i], needsShape(outputs()[i]) ? arguments[nextShape++] : nullptr);
    builder.returnValues(tangents);
    return linear;
  }

  /// Turns a `TangentVector` into a value of `type` that is shaped like `shape`. A null tangent stands for zero.
  static Value* lift(Builder& builder, Value* tangent, Type type, Value* shape) {
    if (!shape) return tangent ? tangent : builder.defaultOf(type);
    if (!tangent && !type.isGeneric() && !type.holdsFloats()) return shape;
    if (!tangent) tangent = derived(builder, DerivedOperation::Zero, {shape}, type.tangent());
    return derived(builder, DerivedOperation::Lift, {shape, tangent}, type);
  }

  Values callUserLinear(Builder& builder, Value* callee, Values tangents) const {
    for (size_t i = 0; i < tangents.size(); ++i)
      if (needsShape(tangents[i]->type))
        tangents[i] = derived(builder, DerivedOperation::Project, {tangents[i]}, userLinear.parameters()[i].type);
    return builder.apply(originalOf(builder, callee), tangents);
  }

  /// Gives a `TangentVector` for each input.
  Values callPullback(Builder& builder, Value* pullback, const Values& seeds) const {
    Values arguments;
    if (!userLinear.parameters().empty() && !userLinear.parameters()[0].owned) arguments.push_back(seeds[0]);
    size_t returned = 0;
    for (int parameter : userOrder) {
      if (isInout(parameter))
        arguments.push_back(seeds[positionAmongResults(parameter)]);
      else
        ++returned;
    }
    Values given = callUserLinear(builder, pullback, std::move(arguments));
    Values tangents(inputs.size());
    int nextField = 0, nextInout = 1;
    for (int parameter : userOrder) {
      Value*& tangent = tangents[positionAmongInputs(parameter)];
      if (isInout(parameter))
        tangent = given[nextInout++];
      else
        tangent = returned == 1 ? given[0] : builder.extract(given[0], {nextField++});
    }
    return tangents;
  }

  /// Gives a `TangentVector` for each result, or null for one that has none.
  Values callDifferential(Builder& builder, Value* differential, const Values& directions) const {
    Values arguments;
    for (int parameter : userOrder) arguments.push_back(directions[positionAmongInputs(parameter)]);
    Values given = callUserLinear(builder, differential, std::move(arguments));
    Values tangents(results.size());
    if (given[0]->type != voidType()) tangents[0] = given[0];
    int nextInout = 1;
    for (int parameter : userOrder)
      if (isInout(parameter)) tangents[positionAmongResults(parameter)] = given[nextInout++];
    return tangents;
  }

  Module& module;
  Function& written;
  const Rule& rule;
  bool isPullback;
  Type userLinear;
  /// The types of the original's results, and of the parameters that the rule covers.
  std::vector<Type> results, inputs;
  /// Those parameters, in the order of the user's linear function.
  Indices userOrder;
};

} // namespace

Function* makeRuleThunk(Module& module, Function& written, const Rule& rule, bool isMethod) {
  return RuleAdapter(module, written, rule, isMethod).makeThunk();
}

} // namespace talus::tilgen
