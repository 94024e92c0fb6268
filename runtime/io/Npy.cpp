// NumPy's array files: a magic string, a version, the length of a header, a Python dictionary, and the elements.
#include "runtime/io/Table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

namespace talus::runtime {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

[[noreturn]] void failDamaged(std::string_view part) {
  throw TableError{"it is a damaged .npy file: cannot read its " + std::string(part)};
}

template <class T> T load(const char* bytes, bool isBigEndian) {
  char ordered[sizeof(T)];
  std::memcpy(ordered, bytes, sizeof(T));
  if (isBigEndian) std::ranges::reverse(ordered);
  T value;
  std::memcpy(&value, ordered, sizeof(T));
  return value;
}

/// A float16: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double special = fraction == 0 ? INFINITY : NAN;
    const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    return std::copysign(exponent == 31 ? special : size, bits >> 15 ? -1 : 1);
  }
};

struct ElementType {
  /// What NumPy takes for the type after the byte order, with a space on either side of each.
  std::string_view spellings;
  size_t size;
  double (*read)(const char* bytes, bool isBigEndian);
};

template <class T> constexpr ElementType elementType(std::string_view spellings) {
  return {spellings, sizeof(T),
          [](const char* bytes, bool isBig) { return static_cast<double>(load<T>(bytes, isBig)); }};
}

/// A file does not say what its `long double` is, so like NumPy this takes it for the machine's own.
constexpr ElementType elementTypes[] = {
    elementType<double>(" f8 d float64 double float "),
    elementType<float>(" f4 f float32 single "),
    elementType<Half>(" f2 e float16 half "),
    elementType<long double>(" f16 g float128 longdouble "),
    elementType<int64_t>(" i8 l q p int64 int "),
    elementType<int32_t>(" i4 i int32 "),
    elementType<int16_t>(" i2 h int16 "),
    elementType<int8_t>(" i1 b int8 "),
    elementType<uint64_t>(" u8 L Q P uint64 uint "),
    elementType<uint32_t>(" u4 I uint32 "),
    elementType<uint16_t>(" u2 H uint16 "),
    elementType<uint8_t>(" u1 B uint8 b1 ? bool "),
};

/// The header from the start of a key's value on.
std::string_view valueOf(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (start == std::string_view::npos) failDamaged(key);
  return header.substr(start);
}

const ElementType& findElementType(std::string_view descr) {
  descr = descr.substr(0, descr.find_first_of("'\""));
  if (descr.find_first_of("<>|=") == 0) descr.remove_prefix(1);
  for (const ElementType& type : elementTypes)
    if (type.spellings.find(" " + std::string(descr) + " ") != std::string_view::npos) return type;
  throw TableError{"its elements are not plain real numbers; save them as float64 or float32"};
}

std::vector<int64_t> parseShape(std::string_view shape) {
  if (!shape.starts_with('(') || shape.find(')') == std::string_view::npos) failDamaged("shape");
  shape = shape.substr(1, shape.find(')') - 1);
  std::vector<int64_t> sides;
  for (size_t start = 0; (start = shape.find_first_not_of(", L", start)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(&shape[start], shape.data() + shape.size(), sides.emplace_back());
    if (error != std::errc() || sides.back() < 0) failDamaged("shape");
    start = end - shape.data();
  }
  return sides;
}

std::string joinSides(std::span<const int64_t> sides, std::string_view separator) {
  std::string text;
  for (const int64_t side : sides) text.append(text.empty() ? "" : separator).append(std::to_string(side));
  return text;
}

/// The place in row order of element i of a file whose first index runs fastest.
int64_t placeInRowOrder(int64_t i, std::span<const int64_t> sides) {
  int64_t place = 0;
  for (const int64_t side : sides) place = (place * side) + (std::exchange(i, i / side) % side);
  return place;
}

/// Takes the header off the front of `bytes`.
std::string_view takeHeader(std::string_view& bytes) {
  constexpr size_t lengthAt = magic.size() + 2;
  if (bytes.size() < lengthAt + sizeof(uint32_t)) failDamaged("header");
  const char version = bytes[magic.size()];
  if (version < 1 || version > 3) failDamaged("version");
  const size_t start = lengthAt + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
  const size_t length =
      version == 1 ? load<uint16_t>(&bytes[lengthAt], false) : load<uint32_t>(&bytes[lengthAt], false);
  if (bytes.size() < start + length) failDamaged("header");
  const std::string_view header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return header;
}

template <class T> void appendBytes(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

} // namespace

bool isNpy(std::string_view bytes) { return bytes.starts_with(magic); }

NpyArray parseNpyArray(std::string_view bytes) {
  const std::string_view header = takeHeader(bytes);
  const std::string_view descr = valueOf(header, "descr");
  const ElementType& type = findElementType(descr);
  const std::string_view order = valueOf(header, "fortran_order");
  const bool isByColumns = order.starts_with("True");
  if (!isByColumns && !order.starts_with("False")) failDamaged("fortran_order");
  NpyArray array{parseShape(valueOf(header, "shape")), {}};

  int64_t count = 1;
  bool overflows = false;
  for (const int64_t side : array.shape) overflows |= __builtin_mul_overflow(count, side, &count);
  if (overflows || bytes.size() % type.size != 0 || bytes.size() / type.size != static_cast<size_t>(count))
    throw TableError{"its header gives the shape " + (array.shape.empty() ? "()" : joinSides(array.shape, " × ")) +
                     ", but " + std::to_string(bytes.size()) + " bytes of data follow"};
  array.elements.resize(count);
  for (int64_t i = 0; i < count; ++i)
    array.elements[isByColumns ? placeInRowOrder(i, array.shape) : i] =
        type.read(&bytes[i * type.size], descr[0] == '>');
  return array;
}

Table parseNpy(std::string_view bytes) {
  auto [sides, elements] = parseNpyArray(bytes);
  if (sides.size() > 2)
    throw TableError{"it has " + std::to_string(sides.size()) + " dimensions, and a matrix has 2; use 'readTensor'"};
  // A vector becomes one column.
  sides.resize(2, 1);
  return {sides[0], sides[1], std::move(elements)};
}

std::string formatNpy(std::span<const int64_t> shape, std::span<const double> elements, bool isSingle) {
  std::string header = std::string("{'descr': '<") + (isSingle ? "f4" : "f8") +
                       "', 'fortran_order': False, 'shape': (" + joinSides(shape, ", ") +
                       (shape.size() == 1 ? ",), }" : "), }");
  // NumPy starts the data at a multiple of 64 bytes.
  constexpr size_t alignment = 64;
  constexpr size_t headerStart = magic.size() + 2 + sizeof(uint16_t);
  header.append(alignment - 1 - ((headerStart + header.size()) % alignment), ' ').push_back('\n');
  if (header.size() > UINT16_MAX) throw TableError{"it has too many axes for a .npy file"};
  std::string bytes(magic);
  bytes.append({1, 0});
  appendBytes(bytes, static_cast<uint16_t>(header.size()));
  bytes += header;
  for (const double element : elements)
    isSingle ? appendBytes(bytes, static_cast<float>(element)) : appendBytes(bytes, element);
  return bytes;
}

std::string formatNpy(const TableView& table) {
  return formatNpy(std::array{table.rows, table.columns}, table.elements, table.isSingle);
}

} // namespace talus::runtime
