#include "backend/host/Marshal.h"

#include "backend/host/CTypes.h"
#include "ir/RuntimeFunctions.h"
#include "support/Format.h"

namespace talus::host {
namespace {

/// The positions of `Matrix`'s stored properties.
enum MatrixField : uint8_t { Rows, Columns, Elements };
enum TensorField : uint8_t { Extents, TensorElements };
enum SparseField : uint8_t { RowStarts = Columns + 1, ColumnIndices, StoredValues };

Value* isZero(Builder& builder, Value* number) { return builder.compare(Op::Equal, number, builder.integer(0)); }

Value* elementAddress(Builder& builder, Value* data, Value* index, Type element) {
  return builder.add(data, builder.multiply(index, builder.integer(layoutOf(element).size)));
}

/// The positions, among an enum's fields, of the payloads that hold something.
Indices payloadFields(Type type) {
  Indices fields;
  for (int field = firstPayloadField; field < std::ssize(type.fields()); ++field)
    if (!type.fields()[field].fields().empty()) fields.push_back(field);
  return fields;
}

Value* isPresent(Builder& builder, Value* tag, int payloadField) {
  return builder.compare(Op::Equal, tag, builder.integer(payloadField - firstPayloadField));
}

} // namespace

Value* offsetBy(Builder& builder, Value* address, int64_t bytes) {
  return builder.add(address, builder.integer(bytes));
}

Value* Marshal::callRuntime(Builder& builder, std::string_view verb, Type subject, const Values& arguments) {
  std::string symbol = format("talus_host_{}", verb);
  if (subject) symbol += "_" + (isComplex(subject) ? "Complex" + subject.arguments().front().str() : subject.str());
  // The runtime has no functions for arrays of a program's own records, so Entries.cpp defines those.
  bool isForRecords = subject && !isComplex(subject) && isPlainRecord(subject);
  Function* callee = module.findFunction(symbol);
  if (!callee) {
    FunctionHeader header =
        headerOf(runtimeFunctionNamed(isForRecords ? format("talus_host_{}_Int", verb) : symbol).value());
    header.name = symbol;
    if (isForRecords) (verb == "lend" ? header.results.front() : header.parameters.front().type) = Type::array(subject);
    // The table of functions cannot declare an owned parameter, and `forget` must consume its array.
    header.parameters.front().owned = verb == "forget";
    callee = module.createFunction(std::move(header));
  }
  Values results = builder.call(*callee, arguments);
  return results.empty() ? nullptr : results.front();
}

void Marshal::require(Builder& builder, Value* condition, std::string_view fault, ValueSpan details) {
  builder.check(condition, format("the argument '{}' {}", argumentName, fault), details);
}

Value* Marshal::readArgument(Builder& builder, Type type, Value* slot, const std::string& name) {
  argumentName = name;
  return read(builder, type, shapeOf(type) == Shape::Record ? readPointer(builder, slot) : slot, true);
}

Value* Marshal::readPointer(Builder& builder, Value* address) {
  Value* pointer = read(builder, Type::integer(), address, false);
  require(builder, builder.unary(Op::Not, isZero(builder, pointer)), "has a null pointer");
  return pointer;
}

Value* Marshal::read(Builder& builder, Type type, Value* address, bool mayLend) {
  Values fields;
  switch (shapeOf(type)) {
  case Shape::Scalar: return callRuntime(builder, "load", type, {address});
  case Shape::String: return callRuntime(builder, "copy", type, {readPointer(builder, address)});
  case Shape::Enum: return readEnum(builder, type, address);
  case Shape::Array:
    return readElements(builder, type.element(), address, readExtent(builder, offsetBy(builder, address, wordSize)),
                        mayLend);
  case Shape::Matrix:
    for (int64_t word : {1, 2}) fields.push_back(readExtent(builder, offsetBy(builder, address, word * wordSize)));
    fields.push_back(
        readElements(builder, elementOf(type), address, builder.multiply(fields[Rows], fields[Columns]), mayLend));
    break;
  case Shape::Tensor: return readTensor(builder, type, address, mayLend);
  case Shape::Record:
    if (hasPayloads(type)) return readCase(builder, type, address);
    for (int64_t offset : layoutOf(type).offsets)
      fields.push_back(read(builder, type.fields()[fields.size()], offsetBy(builder, address, offset), mayLend));
    if (isSparseMatrix(type)) checkCompressedRows(builder, fields);
    break;
  }
  return builder.value(op::Aggregate{fields}, type);
}

/// The library reads a sparse matrix with no checks.
void Marshal::checkCompressedRows(Builder& builder, const Values& fields) {
  Value* zero = builder.integer(0);
  Value* one = builder.integer(1);
  Value* starts = fields[RowStarts];
  Value* stored = builder.count(fields[ColumnIndices]);
  auto insist = [&](Builder& at, Op comparison, Value* left, Value* right, std::string_view fault) {
    require(at, at.compare(comparison, left, right), format("is not in compressed rows: {}", fault));
  };
  for (Value* side : {fields[Rows], fields[Columns]}) insist(builder, Op::LessEqual, zero, side, "a side is negative");
  insist(builder, Op::Equal, builder.count(starts), builder.add(fields[Rows], one),
         "it needs one more of 'rowStarts' than it has rows");
  insist(builder, Op::Equal, builder.count(fields[StoredValues]), stored,
         "it needs as many 'values' as 'columnIndices'");
  constexpr std::string_view startsFault = "'rowStarts' must rise from 0 to the count of entries";
  insist(builder, Op::Equal, builder.elementAt(starts, zero), zero, startsFault);
  insist(builder, Op::Equal, builder.elementAt(starts, fields[Rows]), stored, startsFault);
  builder.forLoop(zero, fields[Rows], {}, [&](Builder& body, Value* row, const Values&) {
    Value* begin = body.elementAt(starts, row);
    Value* end = body.elementAt(starts, body.add(row, one));
    insist(body, Op::LessEqual, begin, end, startsFault);
    insist(body, Op::LessEqual, end, stored, startsFault);
    constexpr std::string_view columnsFault = "the 'columnIndices' of a row must rise, from 0 to below 'columns'";
    body.forLoop(begin, end, Values{body.integer(-1)}, [&](Builder& inner, Value* place, const Values& previous) {
      Value* column = inner.elementAt(fields[ColumnIndices], place);
      insist(inner, Op::Less, previous.front(), column, columnsFault);
      insist(inner, Op::Less, column, fields[Columns], columnsFault);
      return Values{column};
    });
    return Values();
  });
}

Value* Marshal::readCase(Builder& builder, Type type, Value* address) {
  Value* bare = readEnum(builder, type, address);
  Value* tag = builder.extract(bare, {tagField});
  Layout layout = layoutOf(type);
  Value* whole = bare;
  for (int field : payloadFields(type)) {
    auto readPayload = [&](Builder& arm) {
      Value* payload = read(arm, type.fields()[field], offsetBy(arm, address, layout.offsets[field]), false);
      return Values{arm.update(bare, {field}, {}, payload)};
    };
    whole = builder.ifThenElse(isPresent(builder, tag, field), readPayload, [&](Builder&) { return Values{whole}; })
                .front();
  }
  return whole;
}

Value* Marshal::readEnum(Builder& builder, Type type, Value* address) {
  Value* tag = read(builder, Type::integer(), address, false);
  Value* caseCount = builder.integer(static_cast<int64_t>(type.decl().members.size()));
  Value* isCase = builder.binary(Op::And, builder.compare(Op::LessEqual, builder.integer(0), tag),
                                 builder.compare(Op::Less, tag, caseCount));
  require(builder, isCase, "has {}, which is no case of its enum", {&tag, 1});
  return builder.update(builder.defaultOf(type), {tagField}, {}, tag);
}

Value* Marshal::readExtent(Builder& builder, Value* address) {
  Value* extent = read(builder, Type::integer(), address, false);
  require(builder, builder.compare(Op::LessEqual, builder.integer(0), extent), "has the negative size {}",
          {&extent, 1});
  return extent;
}

Value* Marshal::readTensor(Builder& builder, Type type, Value* address, bool mayLend) {
  Value* rank = readExtent(builder, offsetBy(builder, address, 2 * wordSize));
  Value* shape = readElements(builder, Type::integer(), offsetBy(builder, address, wordSize), rank, false);
  // The product is also taken in floating point, which does not wrap.
  Values counts = builder.forLoop(
      builder.integer(0), rank, Values{builder.integer(1), builder.real(Type::f64(), 1)},
      [&](Builder& body, Value* axis, const Values& soFar) {
        Value* extent = body.elementAt(shape, axis);
        require(body, body.compare(Op::LessEqual, body.integer(0), extent), "has the negative size {}", {&extent, 1});
        return Values{body.multiply(soFar[0], extent), body.multiply(soFar[1], body.convert(extent, Type::f64()))};
      });
  require(builder, builder.compare(Op::Less, counts[1], builder.real(Type::f64(), 1e18)), "has too large a shape");
  return builder.value(op::Aggregate{{shape, readElements(builder, elementOf(type), address, counts[0], mayLend)}},
                       type);
}

Value* Marshal::readElements(Builder& builder, Type element, Value* address, Value* count, bool mayLend) {
  Value* data = read(builder, Type::integer(), address, false);
  require(builder, builder.binary(Op::Or, isZero(builder, count), builder.unary(Op::Not, isZero(builder, data))),
          "has a null pointer");
  Type type = Type::array(element);
  if (isNumberLike(element) || (mayLend && isPlainRecord(element))) {
    Value* array = callRuntime(builder, mayLend ? "lend" : "copy", element, {data, count});
    if (mayLend) lent.push_back(array);
    return array;
  }
  Value* room = builder.allocate(type, count);
  return builder
      .forLoop(builder.integer(0), count, {&room, 1},
               [&](Builder& body, Value* index, const Values& carried) {
                 // An array owns its elements, so these cannot be lent.
                 Value* item = read(body, element, elementAddress(body, data, index, element), false);
                 return Values{body.withElement(carried.front(), index, item, Initializes)};
               })
      .front();
}

void Marshal::writeResult(Builder& builder, Value* value, Value* slot) {
  Value* address = read(builder, Type::integer(), slot, false);
  builder.ifThenElse(
      isZero(builder, address), [](Builder&) { return Values(); },
      [&](Builder& arm) {
        write(arm, value, address);
        return Values();
      });
}

void Marshal::write(Builder& builder, Value* value, Value* address) {
  Type type = value->type;
  Values words;
  switch (shapeOf(type)) {
  case Shape::Scalar: callRuntime(builder, "store", type, {address, value}); break;
  case Shape::String: words = {callRuntime(builder, "give", type, {value})}; break;
  case Shape::Enum: words = {builder.extract(value, {tagField})}; break;
  case Shape::Array: words = {writeElements(builder, value), builder.count(value)}; break;
  case Shape::Matrix:
    words = {writeElements(builder, builder.extract(value, {Elements})), builder.extract(value, {Rows}),
             builder.extract(value, {Columns})};
    break;
  case Shape::Tensor: {
    Value* shape = builder.extract(value, {Extents});
    words = {writeElements(builder, builder.extract(value, {TensorElements})), writeElements(builder, shape),
             builder.count(shape)};
    break;
  }
  case Shape::Record:
    if (hasPayloads(type)) return writeCase(builder, value, address);
    for (int field = 0; int64_t offset : layoutOf(type).offsets)
      write(builder, builder.extract(value, {field++}), offsetBy(builder, address, offset));
    break;
  }
  for (int64_t index = 0; Value * word : words) write(builder, word, offsetBy(builder, address, wordSize * index++));
}

void Marshal::writeCase(Builder& builder, Value* value, Value* address) {
  Value* tag = builder.extract(value, {tagField});
  write(builder, tag, address);
  Layout layout = layoutOf(value->type);
  for (int field : payloadFields(value->type)) {
    auto writePayload = [&](Builder& arm) {
      write(arm, arm.extract(value, {field}), offsetBy(arm, address, layout.offsets[field]));
      return Values();
    };
    builder.ifThenElse(isPresent(builder, tag, field), writePayload, [](Builder&) { return Values(); });
  }
}

Value* Marshal::writeElements(Builder& builder, Value* array) {
  Type element = array->type.element();
  if (isNumberLike(element)) return callRuntime(builder, "give", element, {array});
  Value* count = builder.count(array);
  Value* bytes = builder.multiply(count, builder.integer(layoutOf(element).size));
  Value* data = callRuntime(builder, "allocate", {}, {bytes});
  builder.forLoop(builder.integer(0), count, {}, [&](Builder& body, Value* index, const Values&) {
    write(body, body.elementAt(array, index), elementAddress(body, data, index, element));
    return Values();
  });
  return data;
}

void Marshal::forgetLentArrays(Builder& builder) {
  for (Value* array : lent) callRuntime(builder, "forget", array->type.element(), {array});
}

} // namespace talus::host
