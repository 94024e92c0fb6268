#pragma once

#include "ir/Function.h"
#include "support/FunctionRef.h"

#include <Module_generated.h>

namespace talus::serialization {

/// Thrown for bytes that the writer cannot have made.
struct Malformed {};

inline void expect(bool holds) {
  if (!holds) throw Malformed();
}

inline std::string_view view(const flatbuffers::String* text) {
  return text ? std::string_view(text->c_str(), text->size()) : std::string_view();
}

inline Indices indicesOf(const flatbuffers::Vector<int32_t>* list) {
  return list ? Indices(list->begin(), list->end()) : Indices();
}

inline Linkage linkageOf(bool isPublic) { return isPublic ? Linkage::Public : Linkage::Private; }

template <class Enumeration> Enumeration enumerator(unsigned value, Enumeration last) {
  expect(value <= static_cast<unsigned>(last));
  return static_cast<Enumeration>(value);
}

/// What `decode` gives for each item of a list that may be left out.
template <class Item, class Decode> auto decodeEach(const flatbuffers::Vector<Item>* list, Decode decode) {
  std::vector<decltype(decode(list->Get(0)))> items;
  if (!list) return items;
  items.reserve(list->size());
  for (uint32_t i = 0; i < list->size(); ++i) items.push_back(decode(list->Get(i)));
  return items;
}

/// The root of a buffer, once every offset in it is known to be in bounds.
template <class Root> const Root& verifiedRoot(const uint8_t* bytes, size_t size) {
  constexpr unsigned maxTableDepth = 12000;
  constexpr unsigned smallestTable = 4;
  expect(size < FLATBUFFERS_MAX_BUFFER_SIZE && reinterpret_cast<uintptr_t>(bytes) % alignof(uint64_t) == 0);
  expect(flatbuffers::Verifier(bytes, size, maxTableDepth, size / smallestTable).VerifyBuffer<Root>(nullptr));
  return *flatbuffers::GetRoot<Root>(bytes);
}

/// The texts, types and locations of one buffer.
class Pools {
public:
  /// `version` is the format of the file.
  Pools(const schema::Pools& pools, uint64_t version);

  /// Interned.
  std::string_view text(uint32_t number) const { return at(texts, number); }
  Location location(uint32_t number) const { return at(locations, number); }
  Type type(uint32_t number) const { return at(typePool, number); }
  std::vector<Type> types(const flatbuffers::Vector<uint32_t>* numbers) const;
  std::vector<Parameter> parameters(const flatbuffers::Vector<const schema::Parameter*>* records) const;

private:
  template <class T> static T at(const std::vector<T>& pool, uint32_t number) {
    expect(number < pool.size());
    return pool[number];
  }
  Type decode(const schema::Type& record, std::string_view kind) const;

  std::vector<std::string_view> texts{{}};
  std::vector<Location> locations{{}};
  std::vector<Type> typePool;
};

/// Gives the function with a symbol, or null.
using FunctionFinder = FunctionRef<Function*(std::string_view)>;

void decodeHeader(const flatbuffers::Vector<uint8_t>& buffer, uint64_t version, FunctionHeader& header,
                  FunctionFinder find);
void decodeBody(const flatbuffers::Vector<uint8_t>& buffer, uint64_t version, Function& function, FunctionFinder find);

} // namespace talus::serialization
