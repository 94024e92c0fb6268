#include "backend/interpreter/Foreign.h"

#include "ir/CFunctions.h"
#include "runtime/Runtime.h"
#include "support/Format.h"

#include <ffi.h>

namespace talus::interpret {
namespace {

using RawArray = runtime::Array<char>;

bool isSequence(Type type) { return type.isArray() || type.is(TypeKind::String); }

ffi_type* scalarLayout(Type type) {
  if (type.is(TypeKind::Int)) return &ffi_type_sint64;
  if (type.is(TypeKind::Bool)) return &ffi_type_uint8;
  if (type.is(TypeKind::Double)) return &ffi_type_double;
  if (type.is(TypeKind::Float)) return &ffi_type_float;
  throw Fault{format("a '{}' cannot be passed to or from foreign code", type)};
}

/// The fields of an aggregate in these arrays all have one type, so there is no padding.
int64_t sizeOf(Type type) {
  if (isInt32(type)) return sizeof(int32_t);
  if (type.isAggregate()) return std::ssize(type.fields()) * sizeOf(type.fields().front());
  return static_cast<int64_t>(isSequence(type) ? sizeof(RawArray) : scalarLayout(type)->size);
}

void store(Type type, const Datum& value, void* address) {
  if (type.is(TypeKind::String)) {
    *static_cast<RawArray*>(address) = runtime::makeString(value.text());
  } else if (type.isArray()) {
    int64_t count = std::ssize(value.items());
    int64_t size = sizeOf(type.element());
    auto* data = static_cast<char*>(runtime::allocate(count, size));
    for (int64_t i = 0; i < count; ++i) store(type.element(), value.item(i), data + i * size);
    *static_cast<RawArray*>(address) = {data, count, count};
  } else if (isInt32(type)) {
    *static_cast<int32_t*>(address) = static_cast<int32_t>(value.item(0).integer());
  } else if (type.isAggregate()) {
    for (size_t i = 0; Type field : type.fields()) {
      store(field, value.item(i), static_cast<char*>(address) + i * sizeOf(field));
      ++i;
    }
  } else if (type.is(TypeKind::Float)) {
    *static_cast<float*>(address) = static_cast<float>(value.real());
  } else {
    int64_t bits = value.integer();
    std::memcpy(address, &bits, sizeOf(type));
  }
}

/// Reads a value, and frees the memory that it owned.
Datum consume(Type type, const void* address) {
  if (type.is(TypeKind::Float)) return Datum::ofReal(*static_cast<const float*>(address));
  if (isInt32(type)) return Datum::ofItems({Datum::ofInteger(*static_cast<const int32_t*>(address))});
  if (type.isAggregate()) {
    Data fields;
    for (Type field : type.fields())
      fields.push_back(consume(field, static_cast<const char*>(address) + fields.size() * sizeOf(field)));
    return Datum::ofItems(std::move(fields));
  }
  if (!isSequence(type)) {
    int64_t bits = 0;
    std::memcpy(&bits, address, sizeOf(type));
    return Datum::ofInteger(bits);
  }
  const auto& array = *static_cast<const RawArray*>(address);
  Data elements;
  for (int64_t i = 0; type.isArray() && i < array.count; ++i)
    elements.push_back(consume(type.element(), array.data + i * sizeOf(type.element())));
  Datum value = type.isArray() ? Datum::ofItems(std::move(elements)) : Datum::ofText(runtime::view(array));
  if (array.capacity != 0) runtime::release(array.data);
  return value;
}

/// Room for each leaf of the arguments and results of one call.
class Slots {
public:
  struct Slot {
    Type type;
    bool isLent = false;
    RawArray room;
  };
  std::deque<Slot> all;

  void addArgument(Type type, const Datum& value, bool isLent) {
    if (!type.isAggregate()) return store(type, value, &all.emplace_back(Slot{type, isLent}).room);
    for (size_t i = 0; i < type.fields().size(); ++i) addArgument(type.fields()[i], value.item(i), isLent);
  }

  void addResult(Type type) {
    for (Type leaf : leafTypes(type)) all.push_back({leaf});
  }

  Datum takeResult(Type type, size_t& next) {
    if (!type.isAggregate()) return consume(type, &all[next++].room);
    Data fields;
    for (Type field : type.fields()) fields.push_back(takeResult(field, next));
    return Datum::ofItems(std::move(fields));
  }
};

void invoke(void* address, ffi_type* resultType, void* result, std::vector<ffi_type*> types,
            std::vector<void*> values) {
  ffi_cif signature{};
  ffi_prep_cif(&signature, FFI_DEFAULT_ABI, types.size(), resultType, types.data());
  ffi_call(&signature, FFI_FN(address), result, values.data());
}

void callRuntime(void* address, Slots& slots) {
  std::deque<void*> pointers;
  std::vector<void*> values;
  for (Slots::Slot& slot : slots.all) values.push_back(&pointers.emplace_back(&slot.room));
  invoke(address, &ffi_type_void, nullptr, std::vector(values.size(), &ffi_type_pointer), values);
}

void callC(void* address, Slots& slots, size_t argumentCount) {
  std::vector<ffi_type*> types;
  std::vector<void*> values;
  std::vector<RawArray> written;
  for (size_t i = 0; i < argumentCount; ++i) {
    Slots::Slot& slot = slots.all[i];
    // The room of an array or a string starts with the address of its elements.
    types.push_back(isSequence(slot.type) ? &ffi_type_pointer : scalarLayout(slot.type));
    values.push_back(&slot.room);
    if (slot.type.isArray() && !slot.isLent) written.push_back(slot.room);
  }
  size_t returned = slots.all.size() - argumentCount - written.size();
  if (returned > 1) throw Fault{"a C function has at most one result, and then its owned arrays"};
  for (size_t i = 0; i < written.size(); ++i) slots.all[argumentCount + returned + i].room = written[i];
  if (returned == 0) return invoke(address, &ffi_type_void, nullptr, types, values);
  invoke(address, scalarLayout(slots.all[argumentCount].type), &slots.all[argumentCount].room, types, values);
}

} // namespace

Data callForeign(const Function& function, void* address, const Data& arguments) {
  Slots slots;
  for (size_t i = 0; i < arguments.size(); ++i)
    slots.addArgument(function.parameters[i].type, arguments[i], !function.parameters[i].owned);
  size_t next = slots.all.size();
  for (Type type : function.results) slots.addResult(type);
  function.convention == Convention::C ? callC(address, slots, next) : callRuntime(address, slots);

  Data results;
  for (Type type : function.results) results.push_back(slots.takeResult(type, next));
  for (const Slots::Slot& slot : slots.all)
    if (slot.isLent && isSequence(slot.type)) consume(slot.type, &slot.room);
  return results;
}

} // namespace talus::interpret
