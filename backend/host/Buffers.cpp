// Writes a result into arrays that the caller has made, so that a call allocates nothing.
#include "backend/host/CTypes.h"
#include "backend/host/Marshal.h"
#include "ir/PlainFunctions.h"
#include "support/Format.h"

namespace talus::host {
namespace {

void when(Builder& builder, Value* condition, FunctionRef<void(Builder&)> emit) {
  auto arm = [&](Builder& inner) {
    emit(inner);
    return Values();
  };
  builder.ifThenElse(condition, arm, [](Builder&) { return Values(); });
}

Value* elementsOf(Builder& builder, Value* sequence) {
  if (sequence->type.isArray()) return sequence;
  return builder.extract(sequence, {static_cast<int>(sequence->type.fields().size()) - 1});
}

using PartVisitor = FunctionRef<void(Builder&, Value* part, Value* address)>;

void visitFields(Builder& builder, Value* record, Value* address, PartVisitor visit) {
  for (int field = 0; int64_t offset : layoutOf(record->type).offsets)
    visit(builder, builder.extract(record, {field++}), offsetBy(builder, address, offset));
}

void visitElements(Builder& builder, Value* array, Value* data, PartVisitor visit) {
  Value* size = builder.integer(layoutOf(array->type.element()).size);
  builder.forLoop(builder.integer(0), builder.count(array), {}, [&](Builder& body, Value* index, const Values&) {
    visit(body, body.elementAt(array, index), body.add(data, body.multiply(index, size)));
    return Values();
  });
}

} // namespace

void Marshal::writeResultsOrFill(Builder& builder, const std::vector<Port>& ports, ValueSpan values, Value* firstSlot) {
  auto visitOutputs = [&](FunctionRef<void(size_t, Value* slot, Value* isMarked, Value* buffer)> visit) {
    for (size_t i = 0; i < values.size(); ++i) {
      Value* slot = offsetBy(builder, firstSlot, static_cast<int64_t>(i) * wordSize);
      Value* address = read(builder, Type::integer(), slot, false);
      Value* mark = builder.binary(Op::And, address, builder.integer(values[i]->type.isTrivial() ? 0 : bufferMark));
      visit(i, slot, builder.compare(Op::NotEqual, mark, builder.integer(0)), builder.subtract(address, mark));
    }
  };
  // A call that stops has written nothing.
  visitOutputs([&](size_t i, Value*, Value* isMarked, Value* buffer) {
    argumentName = ports[i].name;
    if (!values[i]->type.isTrivial())
      when(builder, isMarked, [&](Builder& arm) { checkBuffer(arm, values[i], buffer); });
  });
  visitOutputs([&](size_t i, Value* slot, Value* isMarked, Value* buffer) {
    if (values[i]->type.isTrivial()) return writeResult(builder, values[i], slot);
    when(builder, isMarked, [&](Builder& arm) { fillBuffer(arm, values[i], buffer); });
    when(builder, builder.unary(Op::Not, isMarked), [&](Builder& arm) { writeResult(arm, values[i], slot); });
  });
}

void Marshal::checkBuffer(Builder& builder, Value* value, Value* address) {
  Type type = value->type;
  auto checkPart = [&](Builder& at, Value* part, Value* place) { checkBuffer(at, part, place); };
  if (type.isTrivial()) return;
  if (shapeOf(type) == Shape::Record) return visitFields(builder, value, address, checkPart);
  auto checkExtent = [&](Builder& at, std::string_view what, Value* needed, Value* place) {
    Value* given = read(at, Type::integer(), place, false);
    require(at, at.compare(Op::Equal, given, needed),
            format("is a buffer with {} ", what) + "{}, but the result has {}", Values{given, needed});
  };
  auto pointerTo = [&](Value* array, Value* place) {
    Value* data = read(builder, Type::integer(), place, false);
    Value* isEmpty = builder.compare(Op::Equal, builder.count(array), builder.integer(0));
    require(builder, builder.binary(Op::Or, isEmpty, builder.compare(Op::NotEqual, data, builder.integer(0))),
            "has a null pointer");
    return data;
  };
  Value* second = offsetBy(builder, address, wordSize);
  Value* third = offsetBy(builder, address, 2 * wordSize);
  if (shapeOf(type) == Shape::Array) {
    checkExtent(builder, "the count", builder.count(value), second);
  } else if (shapeOf(type) == Shape::Matrix) {
    checkExtent(builder, "the row count", builder.extract(value, {0}), second);
    checkExtent(builder, "the column count", builder.extract(value, {1}), third);
  } else {
    Value* shape = builder.extract(value, {0});
    checkExtent(builder, "the rank", builder.count(shape), third);
    visitElements(builder, shape, pointerTo(shape, second), [&](Builder& body, Value* extent, Value* place) {
      checkExtent(body, "an extent of", extent, place);
    });
  }
  Value* elements = elementsOf(builder, value);
  Value* data = pointerTo(elements, address);
  if (!elementOf(type).isTrivial()) visitElements(builder, elements, data, checkPart);
}

void Marshal::fillBuffer(Builder& builder, Value* value, Value* address) {
  Type type = value->type;
  auto fillPart = [&](Builder& at, Value* part, Value* place) { fillBuffer(at, part, place); };
  if (type.isTrivial()) return write(builder, value, address);
  if (shapeOf(type) == Shape::Record) return visitFields(builder, value, address, fillPart);
  Value* elements = elementsOf(builder, value);
  Value* data = read(builder, Type::integer(), address, false);
  if (!isNumberLike(elementOf(type))) return visitElements(builder, elements, data, fillPart);
  Value* bytes = builder.multiply(builder.count(elements), builder.integer(layoutOf(elementOf(type)).size));
  callPlainFunction(module, builder,
                    {.name = format("talus_host_fill for {}", elements->type),
                     .parameters = {{data->type}, {elements->type}, {bytes->type}},
                     .results = {Type::tuple({})}},
                    {data, elements, bytes});
}

} // namespace talus::host
