#include "Timing.h"

static double misfit(const std::vector<double>& factors) {
  double total = 0;
  for (int rating = 0; rating < 20000; ++rating) {
    int user = rating * 7 % 500, item = 500 + rating * 13 % 300;
    double predicted = 0;
    for (int k = 0; k < 16; ++k) predicted += factors[16 * user + k] * factors[16 * item + k];
    double miss = predicted - rating % 5;
    total += miss * miss;
  }
  return total;
}

int main() { timeFunction(samples(16 * 800), misfit); }
