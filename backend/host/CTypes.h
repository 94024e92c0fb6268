// How Talus's types look to C.
#pragma once

#include "ir/Type.h"

#include <optional>

namespace talus::host {

enum class Shape : uint8_t {
  Scalar,
  /// `const char*`
  String,
  /// An enum with no payloads, as an `int64_t`.
  Enum,
  /// The address of the elements, and their count.
  Array,
  /// The address of the elements in row order, the rows and the columns.
  Matrix,
  /// A struct or a tuple.
  Record,
};

/// The bytes of a pointer, a count, and a slot of an entry's frame.
inline constexpr int64_t wordSize = 8;

/// The part of `type` that C cannot hold, if any. All else here is for types that have none.
std::optional<Type> obstacleIn(Type type);

Shape shapeOf(Type type);
/// Of an Array or a Matrix.
Type elementOf(Type type);
/// What follows the address in an Array or a Matrix.
std::vector<std::string> extentNames(Type type);
/// As in the source; a tuple's are its labels, or else `_0`, `_1`, ….
std::vector<std::string> fieldNames(Type record);

/// The size of a C type, and for a C struct the offset of each field, in bytes.
struct Layout {
  int64_t size;
  std::vector<int64_t> offsets;
};
/// Code generation computes it, since it lays out aggregates as C does.
Layout layoutOf(Type type);

/// An argument takes a slot for each of its C parameters. That of a Record holds its address.
int64_t slotCount(Type type);

/// Appends the types within `type` and then itself, but none that is there already.
void collectTypes(Type type, std::vector<Type>& types);

std::string cTypeName(Type type);
/// With each character that C forbids replaced, and a `_` after a word that C or C++ reserves.
std::string cIdentifier(std::string_view name);

} // namespace talus::host
