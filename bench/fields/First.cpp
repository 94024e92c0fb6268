// First.talus in plain C++.
#include "Measure.h"
#include "Vec.h"

namespace {

Vec vertex(const double* p, long i) { return {p[3 * i], p[3 * i + 1], p[3 * i + 2]}; }
double dot(const double* a, const double* b, long n) {
  double total = 0;
  for (long i = 0; i < n; ++i) total += a[i] * b[i];
  return total;
}

long cells[200000];
long person[50000];
long item[50000];
double right[50000];
double draws[200000];

double elastic(const double* p) {
  double total = 0;
  for (long c = 0; c < 50000; ++c) {
    Vec origin = vertex(p, cells[4 * c]);
    Vec a = Vec{1, 0, 0} + (vertex(p, cells[4 * c + 1]) - origin) * 0.2;
    Vec b = Vec{0, 1, 0} + (vertex(p, cells[4 * c + 2]) - origin) * 0.2;
    Vec d = Vec{0, 0, 1} + (vertex(p, cells[4 * c + 3]) - origin) * 0.2;
    double logVolume = std::log(dot(a, cross(b, d)));
    total += 0.5 * (dot(a, a) + dot(b, b) + dot(d, d) - 3) - logVolume + 2 * logVolume * logVolume;
  }
  return total;
}

double responses(const double* p) {
  double total = -0.5 * dot(p, p, 1200);
  for (long n = 0; n < 50000; ++n) {
    double logit = std::exp(p[1000 + item[n]]) * (p[person[n]] - p[1100 + item[n]]);
    total += right[n] * logit - std::log1p(std::exp(logit));
  }
  return total;
}

void advance(double* __restrict before, const double* __restrict u, const double* __restrict p, long n) {
  for (long i = 1; i < n - 1; ++i)
    for (long j = 1; j < n - 1; ++j) {
      long k = i * n + j;
      double curve = u[k - n] + u[k + n] + u[k - 1] + u[k + 1] - 4 * u[k];
      before[k] = 2 * u[k] - before[k] + (0.2 + 0.1 * p[k]) * curve;
    }
}

double seismic(const double* p) {
  const long n = 96;
  double* u = zeros(n * n);
  double* v = zeros(n * n);
  double total = 0;
  for (long step = 0; step < 150; step += 2) {
    advance(v, u, p, n);
    v[n / 2 * n + n / 2] += std::sin(0.3 * double(step));
    total += dot(v + n / 3 * n, v + n / 3 * n, n);
    advance(u, v, p, n);
    u[n / 2 * n + n / 2] += std::sin(0.3 * double(step + 1));
    total += dot(u + n / 3 * n, u + n / 3 * n, n);
  }
  std::free(u);
  std::free(v);
  return total;
}

double kalman(const double* p) {
  const long n = 6;
  double a[n][n];
  double mean[n] = {};
  double covariance[n][n];
  double total = 0;
  const double* h = p + n * n;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      a[i][j] = 0.5 * (i == j) + 0.2 * p[i * n + j];
      covariance[i][j] = i == j;
    }
  for (long step = 0; step < 2000; ++step) {
    double moved[n];
    double half[n][n] = {};
    double spread[n];
    for (int i = 0; i < n; ++i) moved[i] = dot(a[i], mean, n);
    for (int i = 0; i < n; ++i)
      for (int k = 0; k < n; ++k)
        for (int j = 0; j < n; ++j) half[i][j] += a[i][k] * covariance[k][j];
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) covariance[i][j] = dot(half[i], a[j], n) + 0.1 * (i == j);
    for (int i = 0; i < n; ++i) spread[i] = dot(covariance[i], h, n);
    double variance = dot(h, spread, n) + 0.3;
    double surprise = double(step * 7 % 11) / 11 - dot(h, moved, n);
    for (int i = 0; i < n; ++i) mean[i] = moved[i] + spread[i] * (surprise / variance);
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) covariance[i][j] -= spread[i] * spread[j] / variance;
    total += std::log(variance) + surprise * surprise / variance;
  }
  return total;
}

double heston(const double* p) {
  double total = 0;
  for (long path = 0; path < 2000; ++path) {
    double logPrice = 0.1 * p[0];
    double variance = 0.04 + 0.01 * p[1];
    for (long step = 0; step < 50; ++step) {
      double z = draws[100 * path + 2 * step];
      double w = draws[100 * path + 2 * step + 1];
      double root = std::sqrt((variance > 1e-6 ? variance : 1e-6) * 0.02);
      logPrice += -0.01 * variance + root * z;
      variance +=
          (2 + p[2]) * (0.05 + 0.01 * p[3] - variance) * 0.02 + (0.4 + 0.1 * p[4]) * root * (p[5] * z + 0.7 * w);
    }
    double gain = std::exp(logPrice) - 1;
    total += gain > 0 ? gain : 0;
  }
  return total;
}

void makeData() {
  for (long i = 0; i < 200000; ++i) {
    cells[i] = (i / 20 + (i % 4) * (i % 7 + 1) * 13) % 10000;
    draws[i] = 2.8 * wave(i + i / 1009);
  }
  for (long i = 0; i < 50000; ++i) {
    person[i] = i / 50;
    item[i] = i * 37 % 100;
    right[i] = double(i * i % 3 % 2);
  }
}

} // namespace

int main(int count, char** arguments) {
  const char* only = count > 1 ? arguments[1] : nullptr;
  makeData();
  measure<elastic>(only, "elastic", 30000);
  measure<responses>(only, "responses", 1200);
  measure<seismic>(only, "seismic", 96L * 96);
  measure<kalman>(only, "kalman", 42);
  measure<heston>(only, "heston", 6);
}
