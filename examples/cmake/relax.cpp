// Lets a chain of weights settle, by descending the gradient that Talus exports.
#include "Chain.h"

#include <cstdio>
#include <vector>

int main() {
  const Spring_Spring spring{10.0, 1.0};
  std::vector<double> depths{1.0, 2.0, 3.0};
  const auto count = static_cast<int64_t>(depths.size());
  for (int step = 0; step < 1000; ++step) {
    talus_array_double gradient;
    if (Chain_potential_gradient(depths.data(), count, &spring, nullptr, &gradient) != 0) {
      std::fprintf(stderr, "%s\n", Chain_last_error());
      return 1;
    }
    for (int64_t i = 0; i < count; ++i) depths[i] -= 0.04 * gradient.data[i];
    talus_array_double_free(&gradient);
  }
  for (double depth : depths) std::printf("%.4f\n", depth);
}
