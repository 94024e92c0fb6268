#include "Timing.h"

static double energy(const std::vector<double>& p) {
  double total = 0;
  for (size_t i = 0; i < p.size() / 3; ++i)
    for (size_t j = 0; j < i; ++j) {
      double dx = p[3 * i] - p[3 * j], dy = p[3 * i + 1] - p[3 * j + 1], dz = p[3 * i + 2] - p[3 * j + 2];
      double squared = dx * dx + dy * dy + dz * dz + 0.5;
      if (squared < 100) {
        double sixth = 1 / (squared * squared * squared);
        total += sixth * sixth - sixth;
      }
    }
  return total;
}

int main() { timeFunction(samples(1500), energy); }
