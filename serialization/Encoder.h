#pragma once

#include "ir/Function.h"

#include <Module_generated.h>
#include <unordered_map>

namespace talus::serialization {

using flatbuffers::Offset;

/// Builds one FlatBuffer, with its pools of texts, types and locations.
///
/// C++ leaves the order of a call's arguments open, so at most one argument of a call may add to the buffer.
class Encoder {
public:
  /// A buffer that is only hashed gives the kinds of type their numbers of format 1. So a module's interface hash is
  /// the same in every release, and files that were compiled against it in an earlier one stay fresh.
  enum class Purpose : uint8_t { Storing, Hashing };
  explicit Encoder(Purpose purpose = Purpose::Storing) : purpose(purpose) {}
  bool isStoring() const { return purpose == Purpose::Storing; }

  flatbuffers::FlatBufferBuilder builder;

  /// `text` must outlive the encoder.
  uint32_t text(std::string_view text);
  uint32_t type(Type type);
  uint32_t location(Location location);

  // An empty string or list is left out.
  Offset<flatbuffers::String> string(std::string_view text);
  template <class T> Offset<flatbuffers::Vector<T>> list(const std::vector<T>& items) {
    return items.empty() ? 0 : builder.CreateVector(items);
  }
  template <class T> Offset<flatbuffers::Vector<const T*>> structs(const std::vector<T>& items) {
    return items.empty() ? 0 : builder.CreateVectorOfStructs(items);
  }
  Offset<flatbuffers::Vector<uint32_t>> types(const std::vector<Type>& types);
  Offset<flatbuffers::Vector<const schema::Parameter*>> parameters(const std::vector<Parameter>& parameters);

  /// A list of what `encode` gives for each item, which is there even if it is empty.
  template <class Items, class Encode> auto each(const Items& items, Encode encode) {
    std::vector<decltype(encode(*items.begin()))> offsets;
    offsets.reserve(items.size());
    for (const auto& item : items) offsets.push_back(encode(item));
    return builder.CreateVector(offsets);
  }

  Offset<schema::Pools> pools();

  template <class Root> std::string finish(Offset<Root> root) {
    builder.Finish(root);
    return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
  }

private:
  Purpose purpose;
  std::unordered_map<std::string_view, uint32_t> textNumbers;
  std::unordered_map<Type, uint32_t> typeNumbers;
  std::unordered_map<const void*, uint32_t> locationNumbers;
  std::vector<std::string_view> textPool;
  std::vector<Offset<schema::Type>> typePool;
  std::vector<schema::Location> locationPool;
};

/// A `Header` buffer.
std::string encodeHeader(const FunctionHeader& header, bool withLocations,
                         Encoder::Purpose purpose = Encoder::Purpose::Storing);
/// A `Body` buffer.
std::string encodeBody(const Function& function);

} // namespace talus::serialization
