// Measure.talus for the C++ programs. With -DWITH_ENZYME and that plugin it takes their gradients too. Without, the
// derivative is a central difference and its time is 0.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#ifdef WITH_ENZYME
extern int enzyme_dup;
template <class... Arguments> void __enzyme_autodiff(void*, Arguments...);
#endif

inline double wave(long i) { return std::sin(double(i * i % 1009)) / 2; }

inline double* zeros(long count) {
  auto* numbers = static_cast<double*>(std::malloc(count * sizeof(double)));
  for (long i = 0; i < count; ++i) numbers[i] = 0;
  return numbers;
}

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// `only` is the name of the one program to run, or null.
template <double (*f)(const double*)> void measure(const char* only, const char* name, long size) {
  if (only && std::strcmp(only, name) != 0) return;
  std::vector<double> p(size);
  std::vector<double> slope(size);
  std::vector<double> results;
  for (long i = 0; i < size; ++i) p[i] = wave(i);
  double plain = 1e9;
  double best = 1e9;
  double all = 0;
  for (int round = 0; round < 25; ++round) {
    double start = now();
    volatile double value = f(p.data());
    double middle = now();
    double sum = 0;
    plain = std::min(plain, middle - start);
#ifdef WITH_ENZYME
    std::fill(slope.begin(), slope.end(), 0.0);
    __enzyme_autodiff(reinterpret_cast<void*>(f), enzyme_dup, p.data(), slope.data());
    best = std::min(best, now() - middle);
    for (long i = 0; i < size; ++i) sum += slope[i] * (1 + wave(i + 5));
#else
    best = 0;
    for (double sign : {1.0, -1.0}) {
      for (long i = 0; i < size; ++i) slope[i] = p[i] + sign * 1e-7 * (1 + wave(i + 5));
      if (round == 0) sum += sign * f(slope.data()) / 2e-7;
    }
#endif
    results.insert(results.end(), {double(value), sum});
    all += value + sum;
    p[1] += 0.001;
  }
  std::printf("%s %g %g %.15g %.15g %.15g\n", name, plain * 1000, best * 1000, results[0], results[1], all);
}
