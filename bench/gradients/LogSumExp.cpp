#include "Timing.h"

static double softMaximum(const std::vector<double>& x) {
  double largest = x[0];
  for (double element : x) largest = std::max(largest, element);
  double total = 0;
  for (double element : x) total += std::exp(element - largest);
  return std::log(total) + largest;
}

int main() { timeFunction(samples(1280000), softMaximum); }
