#include "Timing.h"

static double price(const std::vector<double>& volatilities) {
  long seed = 12345;
  double total = 0;
  for (int path = 0; path < 1000; ++path) {
    double stock = 1, average = 0;
    for (double level : volatilities) {
      seed = (seed * 1103515245 + 12345) & 0x7fffffff;
      double sigma = 0.2 + 0.05 * level;
      double shock = (static_cast<double>(seed) / 2147483648 - 0.5) * 0.43;
      stock *= std::exp(sigma * shock - sigma * sigma / 128);
      average += stock / 64;
    }
    total += std::max(average - 0.5, 0.0);
  }
  return total / 1000;
}

int main() { timeFunction(samples(64), price); }
