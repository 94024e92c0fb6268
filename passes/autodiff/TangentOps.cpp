#include "passes/autodiff/TangentOps.h"

#include "passes/autodiff/Series.h"
#include "passes/autodiff/Shapes.h"
#include "support/Format.h"

namespace talus::autodiff {
namespace {

void appendLeafPaths(Type type, Indices& path, std::vector<Indices>& paths) {
  if (!type.isAggregate()) return paths.push_back(path);
  for (size_t i = 0; i < type.fields().size(); ++i) {
    path.push_back(static_cast<int>(i));
    appendLeafPaths(type.fields()[i], path, paths);
    path.pop_back();
  }
}

} // namespace

Value* TangentOps::forEachLeaf(Builder& builder, Value* target, Value* count, LeafStep step) {
  std::vector<Indices> paths;
  Indices element{indexStep};
  appendLeafPaths(target->type.element(), element, paths);
  return builder.forLoop(builder.integer(0), count, {&target, 1}, [&](Builder& inner, Value* index, Values carried) {
    for (const Indices& path : paths) carried[0] = step(inner, carried[0], path, {&index, 1});
    return carried;
  })[0];
}

Function& TangentOps::helper(std::string_view operation, std::vector<Parameter> parameters,
                             FunctionRef<Value*(Builder&, const Values&)> body, std::optional<Type> result) {
  Type array = parameters[0].type;
  std::string name = format("$tangent.{}<{}>", operation, array);
  Function*& function = helpers[name];
  if (function) return *function;
  function = module.createFunction(
      {.name = name, .home = module.name, .parameters = std::move(parameters), .results = {result.value_or(array)}});
  Builder builder(*function, function->createEntry());
  builder.returnValues({body(builder, function->entry().arguments)});
  return *function;
}

Value* TangentOps::zeros(Builder& builder, Type flatArray, Value* count) {
  return builder.repeat(builder.real(flatArray.element(), 0), count);
}

Value* TangentOps::sharedZeros(Builder& builder, Type flatArray, Value* count) {
  bool isDouble = flatArray.element().is(TypeKind::Double);
  RuntimeFunction zeros = isDouble ? RuntimeFunction::ZeroTangentF64 : RuntimeFunction::ZeroTangentF32;
  return callRuntime(module, builder, zeros, {count}).front();
}

Value* TangentOps::zeroLike(Builder& builder, Value* value) {
  Type type = value->type;
  if (type.isFloat()) return builder.real(type, 0);
  if (auto aggregate = value->match<op::Aggregate>()) {
    Values fields;
    for (Value* field : aggregate->fields) fields.push_back(zeroLike(builder, field));
    return builder.value(op::Aggregate{fields}, type);
  }
  if (type.is(TypeKind::Int) || type.is(TypeKind::Bool) || mayBeShape(type)) return value;
  if (!type.holdsFloats() || value->definedBy(Op::Default)) return builder.defaultOf(type);
  if (isFlatArray(type)) return zeros(builder, type, builder.count(value));
  Function& zero = helper("zero", {{type}}, [&](Builder& body, const Values& arguments) {
    Value* count = body.count(arguments[0]);
    return forEachLeaf(body, body.allocate(type, count), count,
                       [&](Builder& inner, Value* target, const Indices& path, ValueSpan index) {
                         Type part = typeAtPath(type, path);
                         Value* leaf = mayBeShape(part) && !isShapeMember(type, path)
                                           ? inner.defaultOf(part)
                                           : zeroLike(inner, inner.extract(arguments[0], path, index));
                         return inner.update(target, path, index, leaf, Initializes);
                       });
  });
  return builder.call(zero, {&value, 1})[0];
}

Value* TangentOps::isZero(Builder& builder, Value* value) {
  Type type = value->type;
  if (type.isFloat()) return builder.compare(Op::Equal, value, builder.real(type, 0));
  if (!type.holdsFloats()) return builder.boolean(true);
  auto test = [&](Builder& body, const Values& arguments) {
    std::vector<Indices> paths;
    Indices element{indexStep};
    appendLeafPaths(type.element(), element, paths);
    auto step = [&](Builder& inner, Value* index, Values all) {
      for (const Indices& path : paths)
        all[0] = inner.binary(Op::And, all[0], isZero(inner, inner.extract(arguments[0], path, {&index, 1})));
      return all;
    };
    return body.forLoop(body.integer(0), body.count(arguments[0]), Values{body.boolean(true)}, step)[0];
  };
  return builder.call(helper("is_zero", {{type}}, test, Type::boolean()), {&value, 1})[0];
}

Value* TangentOps::add(Builder& builder, Value* sum, Value* addend) {
  Type type = addend->type;
  if (!sum || type.isFloat()) return addTangents(builder, sum, addend);
  Function& addition = helper("add", {{type, true}, {type}}, [&](Builder& body, const Values& arguments) {
    return forEachLeaf(body, arguments[0], body.count(arguments[1]),
                       [&](Builder& inner, Value* target, const Indices& path, ValueSpan index) {
                         if (!typeAtPath(type, path).holdsFloats()) return target;
                         return addAt(inner, target, path, index, inner.extract(arguments[1], path, index));
                       });
  });
  return builder.call(addition, Values{sum, addend})[0];
}

Value* TangentOps::addAt(Builder& builder, Value* sum, op::Path path, ValueSpan subscripts, Value* addend) {
  if (path.empty()) return add(builder, sum, addend);
  if (addend->type.isFloat())
    return builder.update(sum, path, subscripts, add(builder, builder.extract(sum, path, subscripts), addend));
  auto [rest, part] = builder.take(sum, path, subscripts);
  return builder.update(rest, path, subscripts, add(builder, part, addend));
}

Value* TangentOps::scaled(Builder& builder, Value* tangent, double factor) {
  return factor == 1 ? tangent : scaledBy(builder, tangent, builder.real(Type::f64(), factor));
}

Value* TangentOps::mapped(Builder& builder, Value* tangent, RuntimeFunction function) {
  Type type = tangent->type;
  if (!type.holdsFloats()) return tangent;
  if (type.isFloat())
    return builder.convert(callRuntime(module, builder, function, {builder.convert(tangent, Type::f64())})[0], type);
  auto mapLeaves = [&](Builder& outer, Value* whole, const Indices& path, ValueSpan index) {
    if (!typeAtPath(type, path).holdsFloats()) return whole;
    return outer.update(whole, path, index, mapped(outer, outer.extract(whole, path, index), function));
  };
  if (type.isAggregate()) {
    for (int field = 0; field < std::ssize(type.fields()); ++field) tangent = mapLeaves(builder, tangent, {field}, {});
    return tangent;
  }
  Function& mapping = helper(symbolOf(function), {{type, true}}, [&](Builder& body, const Values& arguments) {
    return forEachLeaf(body, arguments[0], body.count(arguments[0]), mapLeaves);
  });
  return builder.call(mapping, {&tangent, 1})[0];
}

Value* TangentOps::scaledBy(Builder& builder, Value* tangent, Value* factor) {
  Type type = tangent->type;
  if (type.isFloat()) return builder.multiply(tangent, builder.convert(factor, type));
  Function& scaling = helper("scale", {{type, true}, {Type::f64()}}, [&](Builder& body, const Values& arguments) {
    return forEachLeaf(body, arguments[0], body.count(arguments[0]),
                       [&](Builder& inner, Value* target, const Indices& path, ValueSpan index) {
                         if (!typeAtPath(type, path).holdsFloats()) return target;
                         Value* leaf = scaledBy(inner, inner.extract(target, path, index), arguments[1]);
                         return inner.update(target, path, index, leaf);
                       });
  });
  return builder.call(scaling, Values{tangent, factor})[0];
}

} // namespace talus::autodiff
