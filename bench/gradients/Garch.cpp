#include "Timing.h"

static double misfit(const std::vector<double>& x) {
  double level = 0.1 + 0.01 * x[0], shock = 0.1 + 0.01 * x[1], memory = 0.8 + 0.01 * x[2];
  double variance = 1, total = 0;
  for (size_t t = 4; t < x.size(); ++t) {
    variance = level + shock * x[t - 1] * x[t - 1] + memory * variance;
    total += std::log(variance) + x[t] * x[t] / variance;
  }
  return total;
}

int main() { timeFunction(samples(20000), misfit); }
