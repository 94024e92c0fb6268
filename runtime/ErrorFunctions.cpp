// The relatives of `erfc` that the C library lacks.
#include "runtime/Abi.h"
#include "runtime/BoostPolicy.h"

#include <boost/math/special_functions/erf.hpp>

#include <cmath>
#include <numbers>
#include <utility>

namespace talus::runtime {
namespace {

constexpr double twoOverRootPi = 2 * std::numbers::inv_sqrtpi;

/// exp(x²)·erfc(x), where neither factor is out of range. The exponential would magnify the rounding error of x², so
/// that is put back.
double scaledErfc(double x) {
  const double square = x * x;
  const double growth = std::exp(square);
  return std::isinf(growth) ? growth : growth * std::erfc(x) * (1 + std::fma(x, x, -square));
}

// The derivatives of erfcx obey f₁ = 2x·f₀ − 2/√π and fₖ₊₁ = 2x·fₖ + 2k·fₖ₋₁.

double byRisingOrders(int order, double x) {
  double previous = scaledErfc(x);
  if (order == 0) return previous;
  double current = (2 * x * previous) - twoOverRootPi;
  for (int k = 1; k < order; ++k) previous = std::exchange(current, (2 * x * current) + (2 * k * previous));
  return current;
}

/// For a positive x the terms of that recurrence cancel. Run downwards, as a continued fraction for fₖ / fₖ₋₁, it
/// forgets where it started.
double byFallingOrders(int order, double x) {
  const double reach = std::sqrt(2.0 * order) + (20 / x);
  double ratio = 0;
  double product = 1;
  for (int k = static_cast<int>(reach * reach / 2) + 12; k > 0; --k) {
    ratio = 2 * k / (ratio - (2 * x));
    if (k <= order) product *= ratio;
  }
  return product * twoOverRootPi / ((2 * x) - ratio);
}

} // namespace

double talus_erfcx_derivative(double order, double x) {
  constexpr double erfcUnderflowsFrom = 25;
  const bool cancels = x * std::sqrt(2 * order) > 3 || x > erfcUnderflowsFrom;
  return (cancels ? byFallingOrders : byRisingOrders)(static_cast<int>(order), x);
}

double talus_normal_quantile(double probability) {
  if (!(probability >= 0 && probability <= 1)) return NAN;
  // Subtracting from 0 keeps the median from being −0.
  return 0 - (std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, InDoubles()));
}

} // namespace talus::runtime
