// Gives the library the one derivative that it cannot write itself: that of a closure along a fixed direction in what
// it captures. Adaptive solvers watch it, so that their steps suit the derivatives too.
//
//   %f = closure @body, %k                %dk = (a direction of the size of %k)
//   %g = apply @_alongCaptures, %f   =>   %g = closure @body.along, %k, %dk
//
//   func @body.along(%t, %y, %dy, %k, %dk) { jvp [wrt 1, 2] @body, %t, %y, %k, %dy, %dk }
//
// The last result tells whether that derivative exists. A call that is left runs the library's body, which says no.
#include "ir/LibraryNames.h"
#include "ir/edit/Rewriter.h"
#include "passes/opt/Closures.h"
#include "support/Format.h"

#include <algorithm>
#include <limits>
#include <numbers>

namespace talus {
namespace {

/// The closure's own parameters are a time and a state, and only the state has a tangent.
constexpr size_t ownParameters = 2;

Value* directionOf(Module& module, Builder& builder, Value* value, Value* phase);

/// Sets each part of one element that holds numbers.
Value* withDirections(Module& module, Builder& builder, Value* array, Value* index, Indices& path, Value*& phase) {
  Type part = typeAtPath(array->type, path);
  if (!part.holdsFloats()) return array;
  if (!part.isAggregate()) {
    phase = builder.add(phase, builder.real(Type::f64(), std::numbers::sqrt2));
    Builder::Taken taken = builder.take(array, path, {&index, 1});
    return builder.update(taken.rest, path, {&index, 1}, directionOf(module, builder, taken.part, phase));
  }
  for (size_t field = 0; field < part.fields().size(); ++field) {
    path.push_back(static_cast<int>(field));
    array = withDirections(module, builder, array, index, path, phase);
    path.pop_back();
  }
  return array;
}

/// A function, since a type may hold itself.
Function& directionOfArrays(Module& module, Type type) {
  std::string name = format("$direction<{}>", type);
  if (Function* known = module.findFunction(name)) return *known;
  Function& function = *module.createFunction(
      {.name = name, .home = module.name, .parameters = {{type}, {Type::f64()}}, .results = {type}, .isLibrary = true});
  Builder builder(function, function.createEntry());
  const Values& given = function.entry().arguments;
  auto setElement = [&](Builder& inner, Value* index, const Values& carried) {
    Value* offset = inner.multiply(inner.convert(index, Type::f64()), inner.real(Type::f64(), std::numbers::phi));
    Value* phase = inner.add(given[1], offset);
    Indices path{indexStep};
    return Values{withDirections(module, inner, carried[0], index, path, phase)};
  };
  builder.returnValues(builder.forLoop(builder.integer(0), builder.count(given[0]), Values{given[0]}, setElement));
  return function;
}

/// Each number times a weight from 1 to 2, which follows from its `phase`. A zero or an infinity counts as 1.
Value* directionOf(Module& module, Builder& builder, Value* value, Value* phase) {
  Type type = value->type;
  if (type.isArray()) return builder.call(directionOfArrays(module, type), Values{value, phase}).front();
  Value* one = builder.real(type, 1);
  Value* size = builder.math(MathFunction::Abs, {value});
  Value* isFinite = builder.compare(Op::Less, size, builder.real(type, std::numeric_limits<double>::infinity()));
  Value* isUsable = builder.binary(Op::And, builder.compare(Op::Less, builder.real(type, 0), size), isFinite);
  Value* fraction = builder.subtract(phase, builder.math(MathFunction::Floor, {phase}));
  return builder.multiply(builder.select(isUsable, size, one), builder.add(one, builder.convert(fraction, type)));
}

Function& derivativeAlongCaptures(Module& module, Function& code, Type closure) {
  std::string name = code.name + ".along";
  if (Function* known = module.findFunction(name)) return *known;
  std::vector<Parameter> parameters = closure.parameters();
  size_t firstCapture = parameters.size();
  parameters.insert(parameters.end(), code.parameters.begin() + ownParameters, code.parameters.end());
  size_t firstDirection = parameters.size();
  Indices wrt{1};
  for (size_t i = ownParameters; i < code.parameters.size(); ++i) {
    if (!code.parameters[i].type.holdsFloats()) continue;
    wrt.push_back(static_cast<int>(i));
    parameters.push_back(code.parameters[i]);
  }
  Function& function = *module.createFunction(
      {.name = name, .home = module.name, .parameters = parameters, .results = closure.results(), .isLibrary = true});

  Builder builder(function, function.createEntry());
  ValueSpan given = function.entry().arguments;
  Values arguments = joined(given.first(ownParameters), given.subspan(firstCapture, firstDirection - firstCapture));
  Values tangents = joined(given.subspan(ownParameters, 1), given.subspan(firstDirection));
  Value* callee = builder.functionRef(code);
  Type result = code.results.front();
  Value* exists = builder.value(
      op::CanDifferentiate{.callee = callee, .arguments = arguments, .mode = DerivativeKind::Jvp, .wrt = wrt},
      Type::boolean());
  Values results = builder.ifThenElse(
      exists,
      [&](Builder& inner) {
        op::Jvp jvp{.callee = callee, .arguments = arguments, .tangents = tangents, .wrt = wrt};
        return inner.create(jvp, {result, result})->results;
      },
      [&](Builder& inner) { return Values{inner.defaultOf(result), inner.defaultOf(result)}; });
  results.push_back(exists);
  builder.returnValues(results);
  return function;
}

} // namespace

bool isAlongCaptures(const Function& function) {
  return function.isLibrary && function.sourceName == library::alongCaptures.name;
}

bool bindCaptureDirections(Module& module, Function& function) {
  bool changed = false;
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
    if (!callee || !isAlongCaptures(*callee)) return true;
    std::optional<KnownClosure> closure = knownClosure(Call(inst).arguments.front());
    // A closure among the captures may become known in a copy of this function.
    auto isFunction = [](const Value* capture) { return capture->type.is(TypeKind::Function); };
    if (!closure || std::ranges::any_of(closure->captures, isFunction)) return true;
    Values captures = toValues(closure->captures);
    for (Value* capture : closure->captures) {
      if (!capture->type.holdsFloats()) continue;
      Value* phase = builder.real(Type::f64(), static_cast<double>(captures.size()) * std::numbers::sqrt3);
      captures.push_back(directionOf(module, builder, capture, phase));
    }
    Function& code = derivativeAlongCaptures(module, *closure->code, inst.result()->type);
    inst.become(op::Closure{builder.functionRef(code), captures});
    changed = true;
    return true;
  });
  return changed;
}

} // namespace talus
