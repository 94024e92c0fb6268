// The operations on tangents. Those on two values check the shapes once, and then walk both with no checks.
#include "passes/lower/Derived.h"

#include "ir/PackedEnums.h"

namespace talus {
namespace {

std::vector<Type> givesTangent(const std::vector<Type>& arguments) { return {arguments.front().tangent()}; }
std::vector<Type> givesNothing(const std::vector<Type>& /*arguments*/) { return {}; }

/// The same part of `other`, which has the type of `whole` or is its tangent.
Value* matchingField(Writer& writer, Value* whole, Value* other, const Part& part) {
  return writer.field(other, other->type == whole->type ? part.field : part.tangentField);
}

/// An aggregate with what `make` gives for each part, where it gives anything.
Value* assemble(Writer& writer, Type type, const std::vector<Part>& parts, FunctionRef<Value*(const Part&)> make) {
  Values fields;
  for (const Part& part : parts)
    if (Value* field = make(part)) fields.push_back(field);
  return writer.value(op::Aggregate{fields}, type);
}

// Shapes

Value* caseName(Writer& writer, Value* whole) {
  const std::vector<Member>& cases = whole->type.decl().members;
  Value* tag = writer.field(whole, tagField);
  Value* name = writer.string(cases.empty() ? "" : cases[0].name);
  for (size_t i = 1; i < cases.size(); ++i) {
    Value* isThis = writer.equals(tag, writer.integer(static_cast<int64_t>(i)));
    name = writer.select(isThis, writer.string(cases[i].name), name);
  }
  return name;
}

void checkCases(Writer& writer, Value* x, Value* t, Value* agree) {
  auto stop = [&](Builder& arm) {
    Writer inner(writer.functions, arm);
    Values names{caseName(inner, t), caseName(inner, x)};
    inner.check(agree, "shape mismatch: the tangent is the case '{}' where '{}' is expected", names);
    return Values();
  };
  writer.ifThenElse(agree, [](Builder&) { return Values(); }, stop);
}

void checkExtents(Writer& writer, Value* given, Value* expected) {
  Value* agree = writer.derive(equalRecipe, {given, expected});
  auto stop = [&](Builder& arm) {
    Writer inner(writer.functions, arm);
    Values shapes{inner.derive(describeRecipe, {given}), inner.derive(describeRecipe, {expected})};
    inner.check(agree, "shape mismatch: the tangent has the shape {} where {} is expected", shapes);
    return Values();
  };
  writer.ifThenElse(agree, [](Builder&) { return Values(); }, stop);
}

void checkShapeMembers(Writer& writer, Value* x, Value* t) {
  Values given;
  Values expected;
  Value* agree = nullptr;
  std::string shape;
  for (const Part& part : partsOf(x->type, Part::Shape)) {
    if (part.type.isArray()) {
      checkExtents(writer, matchingField(writer, x, t, part), writer.field(x, part.field));
      continue;
    }
    given.push_back(matchingField(writer, x, t, part));
    expected.push_back(writer.field(x, part.field));
    Value* same = writer.equals(given.back(), expected.back());
    agree = agree ? writer.binary(Op::And, agree, same) : same;
    shape += shape.empty() ? "{}" : " x {}";
  }
  if (!agree) return;
  if (x->type.decl().isEnum) return checkCases(writer, x, t, agree);
  append(given, expected);
  writer.check(agree, "shape mismatch: the tangent is " + shape + " where " + shape + " is expected", given);
}

Values writeCheckShape(Writer& writer, Value* x, Value* t);
const Recipe checkShapeRecipe{"check_shape", givesNothing, spread<writeCheckShape>};

void checkShape(Writer& writer, Value* x, Value* t) {
  if (!fixedScalarCount(x->type)) writer.deriveAll(checkShapeRecipe, {x, t});
}

Values writeCheckShape(Writer& writer, Value* x, Value* t) {
  if (x->type.isArray()) {
    Values counts{writer.count(t), writer.count(x)};
    writer.check(writer.equals(counts[0], counts[1]),
                 "shape mismatch: an array or tangent has {} elements where {} are expected", counts);
    if (fixedScalarCount(x->type.element())) return {};
    return writer.forEachIndex(x, {}, [&](Writer& body, Value* index, const Values&) {
      return body.deriveAll(checkShapeRecipe, {body.elementAt(x, index), body.elementAt(t, index)});
    });
  }
  checkShapeMembers(writer, x, t);
  for (const Part& part : partsOf(x->type, Part::Differentiable)) {
    if (fixedScalarCount(part.type)) continue;
    writer.ifPresent(x, part.field, {}, [&](Writer& arm) {
      return arm.deriveAll(checkShapeRecipe, {arm.field(x, part.field), matchingField(arm, x, t, part)});
    });
  }
  return {};
}

// Between a type and its `TangentVector`. An enum's unused payloads hold `default`, which these conversions keep.

/// `recipe` applied to a field. The unused payloads of a packed enum hold other things, and must be left alone.
Value* convertField(Writer& writer, const Recipe& recipe, Value* x, size_t field) {
  auto convert = [&](Writer& inner) { return inner.deriveAll(recipe, {inner.field(x, field)}); };
  if (field == tagField || !packingOf(x->type)) return convert(writer)[0];
  return writer.ifPresent(x, field, {writer.defaultOf(recipe.results({x->type.fields()[field]})[0])}, convert)[0];
}

/// The tangent that results from applying `recipe` to each differentiable part of x.
Value* mapToTangent(Writer& writer, Value* x, const Recipe& recipe) {
  Type tangent = x->type.tangent();
  if (x->type.isArray())
    return writer.tabulate(tangent, x,
                           [&](Writer& body, Value* i) { return body.derive(recipe, {body.elementAt(x, i)}); });
  return assemble(writer, tangent, partsOf(x->type), [&](const Part& part) -> Value* {
    if (part.role == Part::LeftOut) return nullptr;
    return part.role == Part::Shape ? writer.field(x, part.field) : convertField(writer, recipe, x, part.field);
  });
}

Values writeZero(Writer& writer, Value* x) {
  Type tangent = x->type.tangent();
  if (fixedScalarCount(x->type)) return {writer.defaultOf(tangent)};
  if (x->type.isArray() && fixedScalarCount(x->type.element()))
    return {writer.value(op::ArrayRepeat{writer.defaultOf(tangent.element()), writer.count(x)}, tangent)};
  return {mapToTangent(writer, x, zeroRecipe)};
}

Values writeProject(Writer& writer, Value* t) {
  return {t->type == t->type.tangent() ? t : mapToTangent(writer, t, projectRecipe)};
}

/// x with zero for every floating-point scalar, differentiable or not.
Values writeCleared(Writer& writer, Value* x);
const Recipe clearedRecipe{"cleared", givesFirstType, spread<writeCleared>};

Values writeCleared(Writer& writer, Value* x) {
  Type type = x->type;
  if (type.isAggregate()) {
    Values fields;
    for (size_t i = 0; i < type.fields().size(); ++i) fields.push_back(convertField(writer, clearedRecipe, x, i));
    return {writer.value(op::Aggregate{fields}, type)};
  }
  if (!type.isArray() || !type.holdsFloats()) return {type.isTrivial() && !type.isFloat() ? x : writer.defaultOf(type)};
  return {writer.tabulate(type, x,
                          [&](Writer& body, Value* i) { return body.derive(clearedRecipe, {body.elementAt(x, i)}); })};
}

/// The tangent t as a value of x's type, with zeros where a tangent has no member.
Values writeEmbed(Writer& writer, Value* x, Value* t);
const Recipe embedRecipe{"embed", givesFirstType, spread<writeEmbed>};

Values writeEmbed(Writer& writer, Value* x, Value* t) {
  if (t->type == x->type) return {t};
  if (x->type.isArray())
    return {writer.tabulate(x->type, x, [&](Writer& body, Value* i) {
      return body.derive(embedRecipe, {body.elementAt(x, i), body.elementAt(t, i)});
    })};
  return {assemble(writer, x->type, partsOf(x->type), [&](const Part& part) {
    Value* field = writer.field(x, part.field);
    if (part.role != Part::Differentiable) return writer.derive(clearedRecipe, {field});
    return writer.ifPresent(x, part.field, {writer.defaultOf(part.type)}, [&](Writer& arm) {
      return arm.deriveAll(embedRecipe, {field, arm.field(t, part.tangentField)});
    })[0];
  })};
}

Values writeLift(Writer& writer, Value* x, Value* t) {
  checkShape(writer, x, t);
  return writeEmbed(writer, x, t);
}

// Arithmetic

/// Applies `recipe` to each differentiable part of x and the same part of `other`, and gives x with the results. If
/// `other` is a scalar, every part gets that scalar.
Value* mapParts(Writer& writer, const Recipe& recipe, Value* x, Value* other) {
  bool isShared = other->type.isFloat();
  if (x->type.isArray())
    return writer.tabulate(x->type, x, [&](Writer& body, Value* i) {
      return body.derive(recipe, {body.elementAt(x, i), isShared ? other : body.elementAt(other, i)});
    });
  return assemble(writer, x->type, partsOf(x->type), [&](const Part& part) {
    if (part.role != Part::Differentiable || fixedScalarCount(part.type) == 0) return writer.field(x, part.field);
    return writer.ifPresent(x, part.field, {writer.defaultOf(part.type)}, [&](Writer& arm) {
      return arm.deriveAll(recipe, {arm.field(x, part.field), isShared ? other : matchingField(arm, x, other, part)});
    })[0];
  });
}

Values writeAdd(Writer& writer, Value* x, Value* t);
const Recipe addRecipe{"add", givesFirstType, spread<writeAdd>};

Values writeAdd(Writer& writer, Value* x, Value* t) {
  if (x->type.isFloat()) return {writer.add(x, t)};
  return {mapParts(writer, addRecipe, x, t)};
}

Values writeMove(Writer& writer, Value* x, Value* t) {
  checkShape(writer, x, t);
  return writer.deriveAll(addRecipe, {x, t});
}

Values writeScaled(Writer& writer, Value* x, Value* factor) {
  if (x->type.isFloat()) return {writer.multiply(x, writer.convert(factor, x->type))};
  return {mapParts(writer, scaledRecipe, x, factor)};
}

Values writeSumOfProducts(Writer& writer, Value* x, Value* y);
const Recipe sumOfProductsRecipe{"sum_of_products", gives<Type::f64>, spread<writeSumOfProducts>};

Values addProducts(Writer& writer, const Values& sum, const Values& parts) {
  return {writer.binary(Op::Add, sum[0], writer.derive(sumOfProductsRecipe, parts), Reassociate)};
}

Values writeSumOfProducts(Writer& writer, Value* x, Value* y) {
  if (x->type.isFloat()) {
    Values factors{writer.convert(x, Type::f64()), writer.convert(y, Type::f64())};
    return {writer.binary(Op::Multiply, factors[0], factors[1], Reassociate)};
  }
  Values sum{writer.real(Type::f64(), 0)};
  if (x->type.isArray())
    return writer.forEachIndex(x, sum, [&](Writer& body, Value* i, const Values& partial) {
      return addProducts(body, partial, {body.elementAt(x, i), body.elementAt(y, i)});
    });
  for (const Part& part : partsOf(x->type, Part::Differentiable))
    sum = writer.ifPresent(x, part.field, sum, [&](Writer& arm) {
      return addProducts(arm, sum, {arm.field(x, part.field), matchingField(arm, x, y, part)});
    });
  return sum;
}

Values writeDot(Writer& writer, Value* x, Value* y) {
  checkShape(writer, x, y);
  return writer.deriveAll(sumOfProductsRecipe, {x, y});
}

} // namespace

const Recipe zeroRecipe{"zero", givesTangent, spread<writeZero>};
const Recipe liftRecipe{"lift", givesFirstType, spread<writeLift>};
const Recipe projectRecipe{"project", givesTangent, spread<writeProject>};
const Recipe moveRecipe{"move", givesFirstType, spread<writeMove>};
const Recipe scaledRecipe{"scaled", givesFirstType, spread<writeScaled>};
const Recipe dotRecipe{"dot", gives<Type::f64>, spread<writeDot>};

} // namespace talus
