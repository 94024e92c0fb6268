// How Talus's types look to C.
#pragma once

#include "ir/Type.h"

#include <optional>

namespace talus::host {

/// The form that a type takes in C.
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
  /// The address of the elements in row order, that of the extents, and the rank.
  Tensor,
  /// A struct or a tuple. A `Complex` is one too, and lies in memory as C's own does. For Python, so is an optional or
  /// an enum with payloads: its tag, and then a tuple for each case, of which only the present one is read or written.
  Record,
};

/// The bytes of a pointer, a count, and a slot of an entry's frame.
inline constexpr int64_t wordSize = 8;

enum class Host : uint8_t { C, Python };

/// The part of `type` that has no form in the host, such as a closure, if there is one. The functions below take only
/// types with no such part.
std::optional<Type> obstacleIn(Type type, Host host);
/// Why a type that `obstacleIn` gave cannot cross, as a clause.
std::string explainObstacle(Type obstacle, Host host);

/// As a user writes it, for messages.
std::string sourceSpelling(Type type);

Shape shapeOf(Type type);
bool isComplex(Type type);
bool isSparseMatrix(Type type);
bool isOptional(Type type);
/// Whether it is an optional, or an enum with payloads.
bool hasPayloads(Type type);
/// Whether it is a struct or a tuple that holds only scalars, so that C and Talus lay out an array of it alike.
bool isPlainRecord(Type type);
/// Whether an array of it is one block that C and Talus read alike: it is a scalar or a `Complex`.
bool isNumberLike(Type type);
/// The type of the elements of an Array, a Matrix or a Tensor.
Type elementOf(Type type);
/// The names of the words that follow the address: `count` for an Array, `rows` and `columns` for a Matrix, `shape` and
/// `rank` for a Tensor, and none for any other shape.
std::vector<std::string> extentNames(Type type);
/// The one among them that is an address.
inline constexpr std::string_view shapeExtent = "shape";
/// As in the source; a tuple's are its labels, or else `_0`, `_1`, ….
std::vector<std::string> fieldNames(Type record);

/// The size of a C type, and for a C struct the offset of each field, in bytes.
struct Layout {
  int64_t size;
  std::vector<int64_t> offsets;
};
/// Code generation computes it, since it lays out aggregates as C does.
Layout layoutOf(Type type);

/// How many C parameters, and so slots of the frame, an argument takes. A Record takes one, which holds its address.
int64_t slotCount(Type type);

/// Appends the types within `type` and then itself, but none that is there already.
void collectTypes(Type type, std::vector<Type>& types);

std::string cTypeName(Type type);
/// `name` with each character that C forbids replaced by `_`, and a `_` after a word that C or C++ reserves.
std::string cIdentifier(std::string_view name);

} // namespace talus::host
