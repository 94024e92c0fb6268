#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace talus::interpret {

class Datum;
using Data = std::vector<Datum>;

/// A value at run time: 64 bits, and perhaps a share in an object that is copied before it is changed.
///
/// | type | bits | object |
/// |---|---|---|
/// | `Int`, `Bool`, `Tape` | the value | |
/// | `Double`, `Float` | the value, as a double | its series, while it is being differentiated |
/// | `String` | | the text |
/// | array, aggregate, `Lanes`, differentiable function | | the items |
/// | function | its `Callable` | the captures |
/// | `Cell` | | one item, which all that share it change in place |
/// | `KeptTape` | its maker | its root |
///
/// `Datum()` is the `default` of every type, so an item that is missing reads as that.
class Datum {
public:
  Datum() = default;
  Datum(const Datum& other);
  Datum(Datum&& other) noexcept : bits(other.bits), object(std::exchange(other.object, nullptr)) {}
  Datum& operator=(Datum other) noexcept {
    bits = other.bits;
    std::swap(object, other.object);
    return *this;
  }
  ~Datum() {
    if (object) release();
  }

  static Datum ofInteger(int64_t number) { return {number, nullptr}; }
  static Datum ofReal(double number) { return {std::bit_cast<int64_t>(number), nullptr}; }
  static Datum ofText(std::string_view text);
  static Datum ofItems(Data items, int64_t bits = 0);
  /// c₀ + c₁ε + c₂ε² + …, where `tag` names ε and is above every tag in the coefficients.
  static Datum ofSeries(uint64_t tag, Data coefficients);
  /// The same series, which is known to be factor · √squares at a point where `squares` is zero.
  Datum asLength(Datum factor, Datum squares) const;

  int64_t integer() const { return bits; }
  double real() const { return std::bit_cast<double>(bits); }
  std::string_view text() const;
  bool hasObject() const { return object != nullptr; }
  /// Whether another datum has its object too.
  bool isShared() const;
  /// 0 unless it is a series.
  uint64_t tag() const;
  /// The factor and the squares that `asLength` was given, or else nothing.
  const Data& lengthParts() const;

  const Data& items() const;
  const Datum& item(size_t position) const { return position < items().size() ? items()[position] : nothing; }
  /// The items, once no other datum shares them.
  Data& ownItems();
  /// What a `Cell` holds.
  Datum& content();

private:
  struct Object;
  Datum(int64_t bits, Object* object) : bits(bits), object(object) {}
  void release();

  static const Datum nothing;
  static const Data noItems;

  int64_t bits = 0;
  Object* object = nullptr;
};

struct Datum::Object {
  size_t references = 1;
  uint64_t tag = 0;
  Data items;
  std::string text;
  Data lengthParts;
};

inline Datum::Datum(const Datum& other) : bits(other.bits), object(other.object) {
  if (object) ++object->references;
}

inline Datum& Datum::content() { return object->items.front(); }
inline bool Datum::isShared() const { return object && object->references > 1; }
inline uint64_t Datum::tag() const { return object ? object->tag : 0; }
inline const Data& Datum::lengthParts() const { return object ? object->lengthParts : noItems; }
inline const Data& Datum::items() const { return object ? object->items : noItems; }

/// Thrown when valid-looking TIL does what TIL must not, such as reading outside an array.
struct Fault {
  std::string cause;
};

} // namespace talus::interpret
