#include "backend/interpreter/Series.h"

#include <algorithm>

namespace talus::interpret {
namespace {

/// Two numbers as series in the highest infinitesimal that either holds.
struct Pair {
  Pair(const Datum& a, const Datum& b)
      : tag(std::max(a.tag(), b.tag())), order(std::max(orderIn(tag, a), orderIn(tag, b))), a(a), b(b) {}

  Datum first(size_t power) const { return coefficient(tag, a, power); }
  Datum second(size_t power) const { return coefficient(tag, b, power); }

  /// `term` gets the power and the coefficients so far.
  template <class Term> Datum series(Term term) const {
    Data terms;
    terms.reserve(order + 1);
    for (size_t power = 0; power <= order; ++power) terms.push_back(term(power, terms));
    return Datum::ofSeries(tag, std::move(terms));
  }

  uint64_t tag;
  size_t order;
  const Datum& a;
  const Datum& b;
};

bool arePlain(const Datum& a, const Datum& b) { return !a.hasObject() && !b.hasObject(); }

// A length at the origin has a series of zeros. It remembers its squares, which a product of two such lengths is.
bool isLength(const Datum& x) { return !x.lengthParts().empty(); }
const Datum& factorOf(const Datum& length) { return length.lengthParts().front(); }
const Datum& squaresOf(const Datum& length) { return length.lengthParts().back(); }

bool areSame(const Datum& a, const Datum& b) {
  return a.real() == b.real() && a.tag() == b.tag() && std::ranges::equal(a.items(), b.items(), areSame);
}

Datum mapCoefficients(const Datum& x, Datum (*change)(const Datum&)) {
  Data terms;
  for (const Datum& term : x.items()) terms.push_back(change(term));
  Datum result = Datum::ofSeries(x.tag(), std::move(terms));
  return isLength(x) ? result.asLength(change(factorOf(x)), squaresOf(x)) : result;
}

/// Coefficient k is the sum of aᵢ·bₖ₋ᵢ. A term is dropped if a factor that is a tangent is 0, even if the other is
/// infinite. Every coefficient is a tangent but a₀ and b₀; with `isScaling`, a₀ is one too.
Datum product(const Pair& pair, bool isScaling) {
  return pair.series([&](size_t power, const Data&) {
    if (power == 0) return (isScaling ? scale : multiply)(pair.first(0), pair.second(0));
    Datum sum;
    for (size_t i = 0; i <= power; ++i) {
      Datum left = pair.first(i);
      Datum right = pair.second(power - i);
      if (i < power && isZero(right)) continue;
      sum = add(sum, i == 0 && !isScaling ? scale(right, left) : scale(left, right));
    }
    return sum;
  });
}

} // namespace

Datum add(const Datum& a, const Datum& b) {
  if (arePlain(a, b)) return Datum::ofReal(a.real() + b.real());
  Pair pair(a, b);
  return pair.series([&](size_t power, const Data&) { return add(pair.first(power), pair.second(power)); });
}

Datum subtract(const Datum& a, const Datum& b) {
  if (arePlain(a, b)) return Datum::ofReal(a.real() - b.real());
  Pair pair(a, b);
  return pair.series([&](size_t power, const Data&) { return subtract(pair.first(power), pair.second(power)); });
}

Datum negate(const Datum& a) { return a.hasObject() ? mapCoefficients(a, negate) : Datum::ofReal(-a.real()); }

Datum multiply(const Datum& a, const Datum& b) {
  // A constant zero passes no derivative.
  if (arePlain(a, b) || isZero(a) || isZero(b)) return Datum::ofReal(a.real() * b.real());
  if (isLength(a) && isLength(b) && areSame(squaresOf(a), squaresOf(b)))
    return multiply(multiply(factorOf(a), factorOf(b)), squaresOf(a));
  Datum result = product({a, b}, false);
  if (isLength(a)) return result.asLength(multiply(factorOf(a), b), squaresOf(a));
  return isLength(b) ? result.asLength(multiply(a, factorOf(b)), squaresOf(b)) : result;
}

Datum scale(const Datum& tangent, const Datum& slope) {
  if (isZero(tangent)) return {};
  return arePlain(tangent, slope) ? Datum::ofReal(tangent.real() * slope.real()) : product({tangent, slope}, true);
}

Datum divide(const Datum& a, const Datum& b) {
  if (arePlain(a, b) || isZero(a)) return Datum::ofReal(a.real() / b.real());
  Pair pair(a, b);
  Datum result = pair.series([&](size_t power, const Data& quotient) {
    Datum rest = pair.first(power);
    for (size_t i = 1; i <= power; ++i) rest = subtract(rest, scale(pair.second(i), quotient[power - i]));
    return power > 0 && isZero(rest) ? rest : divide(rest, pair.second(0));
  });
  return isLength(a) ? result.asLength(divide(factorOf(a), b), squaresOf(a)) : result;
}

std::optional<Datum> lengthAtOrigin(const Data& sides) {
  if (std::ranges::any_of(sides, [](const Datum& side) { return side.real() != 0; })) return std::nullopt;
  Datum squares;
  for (const Datum& side : sides) squares = add(squares, multiply(side, side));
  Datum zeros = squares.tag() == 0 ? Datum() : Datum::ofSeries(squares.tag(), Data(squares.items().size()));
  return zeros.asLength(Datum::ofReal(1), squares);
}

Datum roundedToFloat(const Datum& x) {
  return x.hasObject() ? mapCoefficients(x, roundedToFloat) : Datum::ofReal(static_cast<float>(x.real()));
}

size_t orderIn(uint64_t tag, const Datum& x) { return tag != 0 && x.tag() == tag ? x.items().size() - 1 : 0; }

Datum coefficient(uint64_t tag, const Datum& x, size_t power) {
  if (orderIn(tag, x) != 0) return x.item(power);
  return power == 0 ? x : Datum();
}

Datum truncated(uint64_t tag, const Datum& x) {
  return orderIn(tag, x) == 0 ? x : Datum::ofSeries(tag, Data(x.items().begin(), x.items().end() - 1));
}

Datum differentiated(uint64_t tag, const Datum& x) {
  Data terms;
  for (size_t power = 1; power <= orderIn(tag, x); ++power)
    terms.push_back(scale(x.item(power), Datum::ofReal(static_cast<double>(power))));
  return terms.empty() ? Datum() : Datum::ofSeries(tag, std::move(terms));
}

Datum integrated(uint64_t tag, size_t order, Datum start, const Datum& rate) {
  Data terms{std::move(start)};
  for (size_t power = 1; power <= order; ++power)
    terms.push_back(divide(coefficient(tag, rate, power - 1), Datum::ofReal(static_cast<double>(power))));
  return Datum::ofSeries(tag, std::move(terms));
}

} // namespace talus::interpret
