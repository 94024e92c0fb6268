#include "Timing.h"

static double displacement(const std::vector<double>& design) {
  int n = static_cast<int>(design.size()) - 1;
  std::vector<double> stiffness(n + 1), diagonal(n), u(n, 1.0);
  for (int i = 0; i <= n; ++i) stiffness[i] = 2 + design[i];
  for (int i = 0; i < n; ++i) diagonal[i] = stiffness[i] + stiffness[i + 1] + 0.5;
  for (int i = 1; i < n; ++i) {
    double factor = stiffness[i] / diagonal[i - 1];
    diagonal[i] -= factor * stiffness[i];
    u[i] += factor * u[i - 1];
  }
  u[n - 1] /= diagonal[n - 1];
  for (int i = n - 2; i >= 0; --i) u[i] = (u[i] + stiffness[i + 1] * u[i + 1]) / diagonal[i];
  double total = 0;
  for (int i = 0; i < n; ++i) total += u[i] * design[i];
  return total;
}

int main() { timeFunction(samples(20000), displacement); }
