#include "Timing.h"

static double energy(const std::vector<double>& x) {
  double total = 0;
  for (size_t i = 32; i < x.size() - 32; ++i) {
    double filtered = 0;
    for (size_t tap = 0; tap < 32; ++tap) filtered += x[tap] * x[i + tap];
    total += filtered * filtered;
  }
  return total;
}

int main() { timeFunction(samples(32 + 4096), energy); }
