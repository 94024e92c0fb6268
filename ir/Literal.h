#pragma once

#include "ir/Type.h"

#include <bit>

namespace talus {

/// The value of a `constant`. A `Bool` is the integer 0 or 1. One of a generic type is a number of either kind.
class Literal {
public:
  enum class Kind : uint8_t { Integer, Real, Text };

  Literal() = default;
  static Literal ofInteger(int64_t number) { return {Kind::Integer, number, {}}; }
  static Literal ofReal(double number) { return {Kind::Real, std::bit_cast<int64_t>(number), {}}; }
  static Literal ofText(std::string_view text) { return {Kind::Text, 0, text}; }

  Kind kind() const { return which; }
  /// A real is truncated, or gives 0 if it does not fit.
  int64_t integer() const;
  double real() const { return which == Kind::Real ? std::bit_cast<double>(bits) : static_cast<double>(bits); }
  std::string_view text() const { return characters; }

  /// As a constant of this type holds it: converted, and for a `Float` rounded. A generic type leaves it as it is.
  Literal as(Type type) const;
  /// Compares bits, so that -0 differs from 0 and a NaN equals itself.
  bool operator==(const Literal&) const = default;

private:
  friend class Attributes;
  Literal(Kind which, int64_t bits, std::string_view characters) : which(which), bits(bits), characters(characters) {}

  Kind which = Kind::Integer;
  int64_t bits = 0;
  std::string_view characters;
};

} // namespace talus
