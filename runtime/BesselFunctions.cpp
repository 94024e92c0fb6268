// Bessel functions of whole orders, from the C library and from Boost.Math.
#include "runtime/Abi.h"
#include "runtime/BoostPolicy.h"

#include <boost/math/special_functions/bessel.hpp>

#include <algorithm>
#include <climits>
#include <cmath>

namespace talus::runtime {
namespace {

int wholeOrder(double order) { return static_cast<int>(std::clamp<double>(order, -INT_MAX, INT_MAX)); }

} // namespace

double talus_bessel_j(double order, double x) {
  // `jn` takes time in the order. |Jₙ(x)| ≤ (e·x / 2n)ⁿ, which underflows here.
  constexpr double underflowsFrom = 2000;
  if (std::abs(order) > std::max(underflowsFrom, 2 * std::abs(x)) && !std::isnan(x)) return 0;
  return jn(wholeOrder(order), x);
}

double talus_bessel_i(double order, double x) {
  const int n = std::abs(wholeOrder(order));
  // Boost's intermediate results are long doubles, whose exponential overflows a little beyond this.
  constexpr double overflowsFrom = 11000;
  if (std::isnan(x)) return x;
  const bool overflows = std::abs(x) > overflowsFrom && std::abs(x) > n;
  const double size = overflows ? INFINITY : boost::math::cyl_bessel_i(n, std::abs(x), QuietPolicy());
  return n % 2 == 1 ? std::copysign(size, x) : size;
}

} // namespace talus::runtime
