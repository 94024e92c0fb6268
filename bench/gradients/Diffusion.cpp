#include "Timing.h"

static double spread(const std::vector<double>& start) {
  const int n = 64;
  std::vector<double> u = start, next = start;
  for (int step = 0; step < 50; ++step) {
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < n - 1; ++j) {
        int k = i * n + j;
        double around = u[k - 1] + u[k + 1] + u[k - n] + u[k + n];
        next[k] = u[k] + 0.1 * (around - 4 * u[k]) + 0.05 * u[k] * (1 - u[k] * u[k]);
      }
    u.swap(next);
  }
  double total = 0;
  for (double value : u) total += value * value;
  return total;
}

int main() { timeFunction(samples(64 * 64), spread); }
