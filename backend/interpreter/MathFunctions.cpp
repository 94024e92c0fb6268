// The value and the slopes of each function of the `math` instruction. They are stated apart from the compiler's, so
// that each checks the other.
#include "backend/interpreter/Series.h"
#include "runtime/Abi.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace talus::interpret {
namespace {

using enum MathFunction;

double plainValue(MathFunction function, double x, double y) {
  switch (function) {
  case Sqrt: return std::sqrt(x);
  case Cbrt: return std::cbrt(x);
  case Exp: return std::exp(x);
  case Exp2: return std::exp2(x);
  case Expm1: return std::expm1(x);
  case Log: return std::log(x);
  case Log2: return std::log2(x);
  case Log10: return std::log10(x);
  case Log1p: return std::log1p(x);
  case Pow: return std::pow(x, y);
  case Sin: return std::sin(x);
  case Cos: return std::cos(x);
  case Tan: return std::tan(x);
  case Asin: return std::asin(x);
  case Acos: return std::acos(x);
  case Atan: return std::atan(x);
  case Atan2: return std::atan2(x, y);
  case Sinh: return std::sinh(x);
  case Cosh: return std::cosh(x);
  case Tanh: return std::tanh(x);
  case Asinh: return std::asinh(x);
  case Acosh: return std::acosh(x);
  case Atanh: return std::atanh(x);
  case Erf: return std::erf(x);
  case Erfc: return std::erfc(x);
  case Lgamma: return runtime::talus_lgamma(x);
  case Polygamma: return runtime::talus_polygamma(x, y);
  case Tgamma: return std::tgamma(x);
  case ErfcxDerivative: return runtime::talus_erfcx_derivative(x, y);
  case NormalQuantile: return runtime::talus_normal_quantile(x);
  case BesselJ: return runtime::talus_bessel_j(x, y);
  case BesselI: return runtime::talus_bessel_i(x, y);
  case Hypot: return std::hypot(x, y);
  case Abs: return std::abs(x);
  case Min: return y < x ? y : x;
  case Max: return y > x ? y : x;
  case Floor: return std::floor(x);
  case Ceil: return std::ceil(x);
  case Round: return std::round(x);
  case Sign: return x > 0 ? 1 : x < 0 ? -1 : x;
  case Sigmoid: return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
  case Softplus: return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  case Refine: return y;
  }
  return 0;
}

/// Lets a slope be written as a formula.
struct Number {
  Number(Datum datum) : datum(std::move(datum)) {}
  Number(double value) : datum(Datum::ofReal(value)) {}
  double value() const { return datum.real(); }
  Datum datum;
};

Number operator+(const Number& a, const Number& b) { return add(a.datum, b.datum); }
Number operator-(const Number& a, const Number& b) { return subtract(a.datum, b.datum); }
Number operator-(const Number& a) { return negate(a.datum); }
Number operator*(const Number& a, const Number& b) { return multiply(a.datum, b.datum); }
Number operator/(const Number& a, const Number& b) { return divide(a.datum, b.datum); }
Number at(MathFunction function, const Number& x, const Number& y = 0) { return evaluate(function, x.datum, y.datum); }
Number square(const Number& x) { return x * x; }

/// The share of `x` in min(x, y).
double shareOfLesser(const Number& x, const Number& y) {
  return x.value() == y.value() ? 0.5 : x.value() < y.value() ? 1 : 0;
}

// The formulas below are chosen by the point, so that neither they nor their own derivatives cancel.

Number hypotSlope(const Number& x, const Number& y) {
  if (std::abs(x.value()) <= std::abs(y.value())) return x / at(Hypot, x, y);
  return std::copysign(1.0, x.value()) / at(Sqrt, 1 + square(y / x));
}

Number oneLessSquare(const Number& x) { return std::abs(x.value()) < 0.5 ? 1 - square(x) : (1 - x) * (1 + x); }

Number tanhSlope(const Number& x) {
  if (std::abs(x.value()) < 1) return 1 - square(at(Tanh, x));
  Number small = at(Exp, (x.value() < 0 ? 2 : -2) * x);
  return 4 * small / square(1 + small);
}

Number angleSlope(const Number& x, const Number& y) {
  Number length = at(Hypot, x, y);
  return y / length / length;
}

Number slopeInX(MathFunction function, const Number& x, const Number& y) {
  using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2;
  switch (function) {
  case Sqrt: return 0.5 / at(Sqrt, x);
  case Cbrt: return 1 / (3 * square(at(Cbrt, x)));
  case Exp:
  case Expm1: return at(Exp, x);
  case Exp2: return ln2 * at(Exp2, x);
  case Log: return 1 / x;
  case Log2: return 1 / (ln2 * x);
  case Log10: return 1 / (ln10 * x);
  case Log1p: return 1 / (1 + x);
  case Pow: return isZero(y.datum) ? 0 : y * at(Pow, x, y - 1);
  case Sin: return at(Cos, x);
  case Cos: return -at(Sin, x);
  case Tan: return 1 / square(at(Cos, x));
  case Asin: return 1 / at(Sqrt, oneLessSquare(x));
  case Acos: return -1 / at(Sqrt, oneLessSquare(x));
  case Atan: return angleSlope(x, 1);
  case Atan2: return angleSlope(x, y);
  case Sinh: return at(Cosh, x);
  case Cosh: return at(Sinh, x);
  case Tanh: return tanhSlope(x);
  case Asinh: return 1 / at(Hypot, x, 1);
  case Acosh: return 1 / at(Sqrt, x - 1) / at(Sqrt, x + 1);
  case Atanh: return 1 / oneLessSquare(x);
  case Erf: return 2 * inv_sqrtpi * at(Exp, -(x * x));
  case Erfc: return -2 * inv_sqrtpi * at(Exp, -(x * x));
  case Lgamma: return at(Polygamma, 0, x);
  case Tgamma: return at(Tgamma, x) * at(Polygamma, 0, x);
  case NormalQuantile: return std::sqrt(2 * std::numbers::pi) / at(Exp, -0.5 * square(at(NormalQuantile, x)));
  case Hypot: return hypotSlope(x, y);
  case Abs: return plainValue(Sign, x.value(), 0);
  case Min: return shareOfLesser(x, y);
  case Max: return shareOfLesser(y, x);
  case Polygamma:
  case ErfcxDerivative:
  case BesselJ:
  case BesselI:
  case Floor:
  case Ceil:
  case Round:
  case Sign: return 0;
  case Sigmoid: return 0.25 * tanhSlope(0.5 * x);
  case Refine: return 1;
  case Softplus: return at(Sigmoid, x);
  }
  return 0;
}

using Slope = Number (*)(const Number& x, const Number& y);

template <MathFunction symmetric> Number mirroredSlope(const Number& x, const Number& y) {
  return slopeInX(symmetric, y, x);
}

constexpr Slope slopeInY(MathFunction function) {
  using N = const Number&;
  switch (function) {
  case Pow: return [](N x, N y) -> Number { return x.value() == 0 && y.value() > 0 ? 0 : at(Pow, x, y) * at(Log, x); };
  case Atan2: return [](N x, N y) { return -angleSlope(y, x); };
  case Polygamma: return [](N x, N y) { return at(Polygamma, x + 1, y); };
  case Refine: return [](N, N) { return Number(0); };
  case ErfcxDerivative: return [](N x, N y) { return at(ErfcxDerivative, x + 1, y); };
  case BesselJ: return [](N x, N y) { return (at(BesselJ, x - 1, y) - at(BesselJ, x + 1, y)) / 2; };
  case BesselI: return [](N x, N y) { return (at(BesselI, x - 1, y) + at(BesselI, x + 1, y)) / 2; };
  case Hypot: return mirroredSlope<Hypot>;
  case Min: return mirroredSlope<Min>;
  case Max: return mirroredSlope<Max>;
  default: return nullptr;
  }
}

static_assert(holdsForAllMathFunctions([](MathFunction f) { return (arity(f) == 2) == (slopeInY(f) != nullptr); }),
              "just the math functions of two parameters need a case in 'slopeInY'");

using IntFormula = int64_t (*)(int64_t a, int64_t b);

constexpr IntFormula intFormula(MathFunction function) {
  switch (function) {
  case Abs: return [](int64_t a, int64_t) { return a < 0 ? static_cast<int64_t>(-static_cast<uint64_t>(a)) : a; };
  case Min: return [](int64_t a, int64_t b) { return std::min(a, b); };
  case Max: return [](int64_t a, int64_t b) { return std::max(a, b); };
  case Sign: return [](int64_t a, int64_t) -> int64_t { return (a > 0) - (a < 0); };
  default: return nullptr;
  }
}

static_assert(holdsForAllMathFunctions([](MathFunction f) {
                return hasTrait(f, MathTrait::TakesInts) == (intFormula(f) != nullptr);
              }),
              "just the math functions that take Ints need a case in 'intFormula'");

} // namespace

int64_t evaluateOnInts(MathFunction function, int64_t a, int64_t b) { return intFormula(function)(a, b); }

// The result solves f′ = (∂f/∂x)·x′ + (∂f/∂y)·y′, which needs the slopes to one order less.
Datum evaluate(MathFunction function, const Datum& x, const Datum& y) {
  uint64_t tag = std::max(x.tag(), y.tag());
  if (tag == 0) return Datum::ofReal(plainValue(function, x.real(), y.real()));
  if (function == Abs || function == Hypot)
    if (std::optional<Datum> length = lengthAtOrigin({x, y})) return *length;
  if (function == Pow && isZero(x) && y.real() > 0) return {};
  if (function == Pow && !y.hasObject() && y.real() == 2) return multiply(x, x);
  Number shortX = truncated(tag, x);
  Number shortY = truncated(tag, y);
  Datum rate;
  auto addTerm = [&](const Datum& operand, const Number& slope) {
    if (!isZero(slope.datum)) rate = add(rate, scale(differentiated(tag, operand), slope.datum));
  };
  if (x.tag() == tag) addTerm(x, slopeInX(function, shortX, shortY));
  if (y.tag() == tag) addTerm(y, slopeInY(function)(shortX, shortY));
  Datum start = evaluate(function, coefficient(tag, x, 0), coefficient(tag, y, 0));
  return integrated(tag, std::max(orderIn(tag, x), orderIn(tag, y)), std::move(start), rate);
}

} // namespace talus::interpret
