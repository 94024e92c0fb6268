// The math functions that the C library lacks.
#include "runtime/Abi.h"
#include "runtime/BoostPolicy.h"

#include <boost/math/special_functions/digamma.hpp>

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace talus::runtime {
namespace {

/// The Bernoulli numbers B₂, B₄, …, B₂₀.
constexpr double bernoulli[] = {1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,     5.0 / 66,
                                -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798, -174611.0 / 330};

/// The asymptotic series of (-1)ⁿ⁺¹ ψ⁽ⁿ⁾(x) / n!, for large x and n > 0.
double scaledSeries(int order, double x) {
  double power = std::pow(x, -order);
  double sum = power / order + power / (2 * x);
  double factor = power * (order + 1) / (2 * x * x);
  int k = 2;
  for (double number : bernoulli) {
    sum += number * factor;
    factor *= (order + k) * (order + k + 1.0) / ((k + 1) * (k + 2) * x * x);
    k += 2;
  }
  return sum;
}

double polygammaOfPositive(int order, double x) {
  // The recurrence below would lose the digits of ψ near its root.
  if (order == 0) return x == 0 ? -INFINITY : boost::math::digamma(x, InDoubles());
  double sum = 0;
  for (double seriesFrom = 12.0 + order; x < seriesFrom; x += 1) sum += std::pow(x, -order - 1);
  return (order % 2 ? 1 : -1) * std::tgamma(order + 1) * (sum + scaledSeries(order, x));
}

/// Derivative n of π cot πx, which is a polynomial in the cotangent.
double cotangentDerivative(int order, double x) {
  std::vector<double> coefficients = {0, 1};
  for (int step = 0; step < order; ++step) {
    std::vector<double> next(coefficients.size() + 1);
    for (size_t power = 1; power < coefficients.size(); ++power) {
      double term = static_cast<double>(power) * coefficients[power];
      next[power - 1] -= term;
      next[power + 1] -= term;
    }
    coefficients = std::move(next);
  }
  double fraction = x - std::round(x);
  double cotangent = std::abs(fraction) == 0.5 ? 0 : 1 / std::tan(std::numbers::pi * fraction);
  double sum = 0;
  for (size_t power = coefficients.size(); power-- > 0;) sum = sum * cotangent + coefficients[power];
  return std::pow(std::numbers::pi, order + 1) * sum;
}

} // namespace

double talus_polygamma(double wholeOrder, double x) {
  constexpr double highestOrder = 170;
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (!(wholeOrder >= 0 && wholeOrder <= highestOrder) || std::isnan(x)) return nan;
  int order = static_cast<int>(wholeOrder);
  if (x >= 0) return polygammaOfPositive(order, x);
  if (x == std::floor(x)) return order % 2 ? std::numeric_limits<double>::infinity() : nan;
  return (order % 2 ? -1 : 1) * polygammaOfPositive(order, 1 - x) - cotangentDerivative(order, x);
}

double talus_lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

} // namespace talus::runtime
