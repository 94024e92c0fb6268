// The operations on tangents. Those with two operands check the shapes once, and then walk both with no checks.
#include "passes/lower/Derived.h"

namespace talus {
namespace {

std::vector<Type> givesTangent(const std::vector<Type>& operands) { return {operands[0].tangent()}; }
std::vector<Type> givesNothing(const std::vector<Type>& /*operands*/) { return {}; }

/// The same part of `other`, which has the type of `whole` or is its tangent.
Value* matchingField(Writer& writer, Value* whole, Value* other, const Part& part) {
  return writer.field(other, other->type == whole->type ? part.field : part.tangentField);
}

/// An aggregate with what `make` gives for each part, where it gives anything.
Value* assemble(Writer& writer, Type type, const std::vector<Part>& parts, FunctionRef<Value*(const Part&)> make) {
  Values fields;
  for (const Part& part : parts)
    if (Value* field = make(part)) fields.push_back(field);
  return writer.value(Op::Aggregate, std::move(fields), type);
}

// Shapes

Value* caseName(Writer& writer, Value* whole) {
  const std::vector<Member>& cases = whole->type.decl().members;
  Value* tag = writer.field(whole, 0);
  Value* name = writer.string(cases.empty() ? "" : cases[0].name);
  for (size_t i = 1; i < cases.size(); ++i) {
    Value* isThis = writer.equals(tag, writer.integer(static_cast<int64_t>(i)));
    name = writer.select(isThis, writer.string(cases[i].name), name);
  }
  return name;
}

void checkCases(Writer& writer, Value* x, Value* t, Value* agree) {
  auto stop = [&](Builder& arm) {
    Writer inner(writer.operations, arm);
    Values names{caseName(inner, t), caseName(inner, x)};
    inner.check(agree, "shape mismatch: the tangent is the case '{}' where '{}' is expected", names);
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

Values writeCheckShape(Writer& writer, const Values& operands);
const Operation checkShapeOperation{"check_shape", givesNothing, writeCheckShape};

void checkShape(Writer& writer, Value* x, Value* t) {
  if (!fixedScalarCount(x->type)) writer.deriveAll(checkShapeOperation, {x, t});
}

Values writeCheckShape(Writer& writer, const Values& operands) {
  Value* x = operands[0];
  Value* t = operands[1];
  if (x->type.isArray()) {
    Values counts{writer.count(t), writer.count(x)};
    writer.check(writer.equals(counts[0], counts[1]),
                 "shape mismatch: an array or tangent has {} elements where {} are expected", counts);
    if (fixedScalarCount(x->type.element())) return {};
    return writer.forEachIndex(x, {}, [&](Writer& body, Value* index, const Values&) {
      return body.deriveAll(checkShapeOperation, {body.elementAt(x, index), body.elementAt(t, index)});
    });
  }
  checkShapeMembers(writer, x, t);
  for (const Part& part : partsOf(x->type, Part::Differentiable)) {
    if (fixedScalarCount(part.type)) continue;
    writer.ifPresent(x, part.field, {}, [&](Writer& arm) {
      return arm.deriveAll(checkShapeOperation, {arm.field(x, part.field), matchingField(arm, x, t, part)});
    });
  }
  return {};
}

// Between a type and its `TangentVector`. The payloads of an enum's other cases are `default`, and come out as such.

/// The tangent with `operation` of each differentiable part of x.
Value* mapToTangent(Writer& writer, Value* x, const Operation& operation) {
  Type tangent = x->type.tangent();
  if (x->type.isArray())
    return writer.tabulate(tangent, x,
                           [&](Writer& body, Value* i) { return body.derive(operation, {body.elementAt(x, i)}); });
  return assemble(writer, tangent, partsOf(x->type), [&](const Part& part) -> Value* {
    if (part.role == Part::LeftOut) return nullptr;
    Value* field = writer.field(x, part.field);
    return part.role == Part::Shape ? field : writer.derive(operation, {field});
  });
}

Values writeZero(Writer& writer, const Values& operands) {
  Value* x = operands[0];
  Type tangent = x->type.tangent();
  if (fixedScalarCount(x->type)) return {writer.defaultOf(tangent)};
  if (x->type.isArray() && fixedScalarCount(x->type.element()))
    return {writer.value(Op::ArrayRepeat, {writer.defaultOf(tangent.element()), writer.count(x)}, tangent)};
  return {mapToTangent(writer, x, zeroOperation)};
}

Values writeProject(Writer& writer, const Values& operands) {
  Value* t = operands[0];
  return {t->type == t->type.tangent() ? t : mapToTangent(writer, t, projectOperation)};
}

/// x with zero for every floating-point scalar, differentiable or not.
Values writeCleared(Writer& writer, const Values& operands);
const Operation clearedOperation{"cleared", givesFirstType, writeCleared};

Values writeCleared(Writer& writer, const Values& operands) {
  Value* x = operands[0];
  Type type = x->type;
  if (type.isAggregate()) {
    Values fields;
    for (size_t i = 0; i < type.fields().size(); ++i)
      fields.push_back(writer.derive(clearedOperation, {writer.field(x, i)}));
    return {writer.value(Op::Aggregate, std::move(fields), type)};
  }
  if (!type.isArray() || !type.holdsFloats()) return {type.isTrivial() && !type.isFloat() ? x : writer.defaultOf(type)};
  return {writer.tabulate(
      type, x, [&](Writer& body, Value* i) { return body.derive(clearedOperation, {body.elementAt(x, i)}); })};
}

Values writeEmbed(Writer& writer, const Values& operands);
const Operation embedOperation{"embed", givesFirstType, writeEmbed};

Values writeEmbed(Writer& writer, const Values& operands) {
  Value* x = operands[0];
  Value* t = operands[1];
  if (t->type == x->type) return {t};
  if (x->type.isArray())
    return {writer.tabulate(x->type, x, [&](Writer& body, Value* i) {
      return body.derive(embedOperation, {body.elementAt(x, i), body.elementAt(t, i)});
    })};
  return {assemble(writer, x->type, partsOf(x->type), [&](const Part& part) {
    Value* field = writer.field(x, part.field);
    if (part.role != Part::Differentiable) return writer.derive(clearedOperation, {field});
    return writer.ifPresent(x, part.field, {writer.defaultOf(part.type)}, [&](Writer& arm) {
      return arm.deriveAll(embedOperation, {field, arm.field(t, part.tangentField)});
    })[0];
  })};
}

Values writeLift(Writer& writer, const Values& operands) {
  checkShape(writer, operands[0], operands[1]);
  return writeEmbed(writer, operands);
}

// Arithmetic

/// x with each differentiable part replaced by `operation` of it and of the same part of `other`. A scalar `other`
/// goes with every part.
Value* mapParts(Writer& writer, const Operation& operation, Value* x, Value* other) {
  bool isShared = other->type.isFloat();
  if (x->type.isArray())
    return writer.tabulate(x->type, x, [&](Writer& body, Value* i) {
      return body.derive(operation, {body.elementAt(x, i), isShared ? other : body.elementAt(other, i)});
    });
  return assemble(writer, x->type, partsOf(x->type), [&](const Part& part) {
    if (part.role != Part::Differentiable || fixedScalarCount(part.type) == 0) return writer.field(x, part.field);
    return writer.ifPresent(x, part.field, {writer.defaultOf(part.type)}, [&](Writer& arm) {
      return arm.deriveAll(operation,
                           {arm.field(x, part.field), isShared ? other : matchingField(arm, x, other, part)});
    })[0];
  });
}

Values writeAdd(Writer& writer, const Values& operands);
const Operation addOperation{"add", givesFirstType, writeAdd};

Values writeAdd(Writer& writer, const Values& operands) {
  if (operands[0]->type.isFloat()) return {writer.add(operands[0], operands[1])};
  return {mapParts(writer, addOperation, operands[0], operands[1])};
}

Values writeMove(Writer& writer, const Values& operands) {
  checkShape(writer, operands[0], operands[1]);
  return writer.deriveAll(addOperation, operands);
}

Values writeScaled(Writer& writer, const Values& operands) {
  Value* x = operands[0];
  if (x->type.isFloat()) return {writer.multiply(x, writer.convert(operands[1], x->type))};
  return {mapParts(writer, scaledOperation, x, operands[1])};
}

Values writeSumOfProducts(Writer& writer, const Values& operands);
const Operation sumOfProductsOperation{"sum_of_products", gives<Type::f64>, writeSumOfProducts};

Values addProducts(Writer& writer, const Values& sum, Values operands) {
  return {writer.binary(Op::Add, sum[0], writer.derive(sumOfProductsOperation, std::move(operands)), Reassociate)};
}

Values writeSumOfProducts(Writer& writer, const Values& operands) {
  Value* x = operands[0];
  Value* y = operands[1];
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

Values writeDot(Writer& writer, const Values& operands) {
  checkShape(writer, operands[0], operands[1]);
  return writer.deriveAll(sumOfProductsOperation, operands);
}

} // namespace

const Operation zeroOperation{"zero", givesTangent, writeZero};
const Operation liftOperation{"lift", givesFirstType, writeLift};
const Operation projectOperation{"project", givesTangent, writeProject};
const Operation moveOperation{"move", givesFirstType, writeMove};
const Operation scaledOperation{"scaled", givesFirstType, writeScaled};
const Operation dotOperation{"dot", gives<Type::f64>, writeDot};

} // namespace talus
