#include "Timing.h"

static double distance(const std::vector<double>& x) {
  size_t n = x.size() / 2;
  std::vector<std::vector<double>> cost(n + 1, std::vector<double>(n + 1, 30.0));
  cost[0][0] = 0;
  for (size_t i = 1; i <= n; ++i)
    for (size_t j = 1; j <= n; ++j) {
      double gap = x[i - 1] - x[n + j - 1];
      cost[i][j] =
          gap * gap - std::log(std::exp(-cost[i - 1][j]) + std::exp(-cost[i][j - 1]) + std::exp(-cost[i - 1][j - 1]));
    }
  return cost[n][n];
}

int main() { timeFunction(samples(300), distance); }
