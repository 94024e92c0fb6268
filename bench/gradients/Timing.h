// The C++ side of Timing.talus.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

inline std::vector<double> samples(int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = std::sin(i * 12.9898);
  return values;
}

/// Prints the median seconds of the function, and then its value.
inline void timeFunction(const std::vector<double>& x, double (*function)(const std::vector<double>&)) {
  using Clock = std::chrono::steady_clock;
  // The compiler must not see that each run is the same.
  double (*volatile opaque)(const std::vector<double>&) = function;
  std::vector<double> times;
  double value = 0;
  for (auto deadline = Clock::now() + std::chrono::milliseconds(500); times.size() < 5 || Clock::now() < deadline;) {
    auto start = Clock::now();
    value = opaque(x);
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%.9g %.17g\n", times[times.size() / 2], value);
}
