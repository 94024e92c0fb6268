#include "Timing.h"

static double triangle(double a, double b) { return 0.5 * std::sqrt(1 + a * a + b * b); }

static double area(const std::vector<double>& h) {
  const int n = 128;
  double total = 0;
  for (int i = 0; i < n - 1; ++i)
    for (int j = 0; j < n - 1; ++j) {
      int k = i * n + j;
      total += triangle(h[k + 1] - h[k], h[k + n] - h[k]) + triangle(h[k + 1] - h[k + n + 1], h[k + n] - h[k + n + 1]);
    }
  return total;
}

int main() { timeFunction(samples(128 * 128), area); }
