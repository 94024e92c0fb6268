// Second.talus in plain C++.
#include "Measure.h"
#include "Vec.h"

namespace {

long neighbours[1000][26];
long neighbourCounts[1000];
double seen[2000];
double cases[500][120];
double features[5000][6][8];
double income[5000];
long chosen[5000];

double atoms(const double* p) {
  Vec position[1000];
  auto* velocity = reinterpret_cast<Vec*>(zeros(3000));
  for (long i = 0; i < 1000; ++i) {
    long row = i / 10 % 10;
    long layer = i / 100;
    position[i] =
        Vec{double(i % 10), double(row), double(layer)} * 1.1 + Vec{p[3 * i], p[3 * i + 1], p[3 * i + 2]} * 0.1;
  }
  for (int step = 0; step < 10; ++step) {
    for (long i = 0; i < 1000; ++i) {
      Vec force{0, 0, 0};
      for (long k = 0; k < neighbourCounts[i]; ++k) {
        Vec gap = position[i] - position[neighbours[i][k]];
        double squared = dot(gap, gap);
        if (squared >= 4) continue;
        double inverse = 1 / squared;
        double sixth = inverse * inverse * inverse;
        force = force + gap * (24 * sixth * (2 * sixth - 1) / squared);
      }
      velocity[i] = velocity[i] + force * 0.005;
    }
    for (long i = 0; i < 1000; ++i) position[i] = position[i] + velocity[i] * 0.005;
  }
  double total = 0;
  for (long i = 0; i < 1000; ++i) total += dot(velocity[i], velocity[i]) / 2;
  std::free(velocity);
  return total;
}

double sample(const double* grid, double x, double y) {
  auto i = long(x);
  auto j = long(y);
  double u = x - double(i);
  double v = y - double(j);
  const double* cell = grid + 64 * i + j;
  return (1 - u) * ((1 - v) * cell[0] + v * cell[1]) + u * ((1 - v) * cell[64] + v * cell[65]);
}

double fog(const double* p) {
  double misfit = 0;
  for (long ray = 0; ray < 2000; ++ray) {
    long source = ray / 50;
    double angle = double(ray % 50) / 50 - 0.5;
    double x = 0.5;
    double y = 2 + double(source) * 1.4;
    double light = 0;
    double clear = 1;
    while (x < 63 && y > 0 && y < 63) {
      double through = std::exp(-0.1 * (0.6 + sample(p, x, y)));
      light += clear * (1 - through) * x / 63;
      clear *= through;
      if (clear < 0.02) break;
      x += 0.9 * std::cos(angle);
      y += 0.9 * std::sin(angle);
    }
    misfit += (light - seen[ray]) * (light - seen[ray]);
  }
  return misfit;
}

double epidemic(const double* p) {
  double onset = 0.25 + 0.1 * p[0];
  double recovery = 0.15 + 0.1 * p[1];
  double total = 0;
  for (long region = 0; region < 500; ++region) {
    double rate = 0.3 * std::exp(0.5 * p[3 + region]);
    double susceptible = 0.999;
    double exposed = 0.001;
    double infectious = 0;
    double likelihood = 0;
    for (long day = 0; day < 120; ++day) {
      double infected = (day > 40 ? rate * (0.6 + 0.2 * p[2]) : rate) * susceptible * infectious;
      double fallen = onset * exposed;
      susceptible -= infected;
      exposed += infected - fallen;
      infectious += fallen - recovery * infectious;
      double expected = 1e4 * fallen + 0.1;
      likelihood += cases[region][day] * std::log(expected) - expected;
    }
    total += likelihood;
  }
  return total;
}

double choices(const double* p) {
  double total = 0;
  for (long person = 0; person < 5000; ++person) {
    double taste[8];
    double utility[6];
    for (int k = 0; k < 8; ++k) taste[k] = p[k] + p[8 + k] * income[person];
    double greatest = -1e300;
    for (int option = 0; option < 6; ++option) {
      utility[option] = 0;
      for (int k = 0; k < 8; ++k) utility[option] += features[person][option][k] * taste[k];
      greatest = utility[option] > greatest ? utility[option] : greatest;
    }
    double weights = 0;
    for (double u : utility) weights += std::exp(u - greatest);
    total += utility[chosen[person]] - greatest - std::log(weights);
  }
  return total;
}

double minmod(double a, double b) {
  if (a * b <= 0) return 0;
  return std::abs(a) < std::abs(b) ? a : b;
}

double shocks(const double* p) {
  const long n = 2000;
  double* u = zeros(n);
  double* flux = zeros(n + 1);
  for (long i = 0; i < n; ++i) u[i] = std::sin(double(i) / 80) + 0.05 * p[i];
  for (int step = 0; step < 100; ++step) {
    for (long i = 2; i < n - 1; ++i) {
      double left = u[i - 1] + 0.5 * minmod(u[i - 1] - u[i - 2], u[i] - u[i - 1]);
      double right = u[i] - 0.5 * minmod(u[i] - u[i - 1], u[i + 1] - u[i]);
      double speed = std::abs(left) > std::abs(right) ? std::abs(left) : std::abs(right);
      flux[i] = 0.25 * (left * left + right * right) - 0.5 * speed * (right - left);
    }
    for (long i = 2; i < n - 2; ++i) u[i] -= 0.3 * (flux[i + 1] - flux[i]);
  }
  double total = 0;
  for (long i = 0; i < n; ++i) total += (u[i] - 0.1) * (u[i] - 0.1);
  std::free(u);
  std::free(flux);
  return total;
}

void makeData() {
  for (long i = 0; i < 1000; ++i)
    for (long j = 0; j < 1000; ++j)
      if (j != i && std::abs(i % 10 - j % 10) <= 1 && std::abs(i / 10 % 10 - j / 10 % 10) <= 1 &&
          std::abs(i / 100 - j / 100) <= 1)
        neighbours[i][neighbourCounts[i]++] = j;
  for (long i = 0; i < 2000; ++i) seen[i] = 0.3 + 0.2 * wave(i);
  for (long region = 0; region < 500; ++region)
    for (long day = 0; day < 120; ++day) cases[region][day] = double((day * 7 + region) % 23);
  for (long person = 0; person < 5000; ++person) {
    for (long k = 0; k < 48; ++k) features[person][k / 8][k % 8] = wave(48 * person + k);
    income[person] = wave(person + 3);
    chosen[person] = person * person % 7 % 6;
  }
}

} // namespace

int main(int count, char** arguments) {
  const char* only = count > 1 ? arguments[1] : nullptr;
  makeData();
  measure<atoms>(only, "atoms", 3000);
  measure<fog>(only, "fog", 4096);
  measure<epidemic>(only, "epidemic", 503);
  measure<choices>(only, "choices", 16);
  measure<shocks>(only, "shocks", 2000);
}
