// Third.talus in plain C++.
#include "Measure.h"
#include "Vec.h"

namespace {

struct Line {
  long from, to;
  double conductance, susceptance;
};

double times[4000];
double velocities[4000];
Line lines[30000];
double demand[10000];
Vec axes[7];
Vec obstacles[8];
long parent[62];
long sites[2000][32];
double image[64][64];

double square(double x) { return x * x; }

double eccentricAnomaly(double mean, double eccentricity) {
  double anomaly = mean + eccentricity * std::sin(mean);
  for (int pass = 0; pass < 20; ++pass) {
    double step = (anomaly - eccentricity * std::sin(anomaly) - mean) / (1 - eccentricity * std::cos(anomaly));
    anomaly -= step;
    if (std::abs(step) < 1e-12) break;
  }
  return anomaly;
}

double planets(const double* p) {
  double misfit = 0;
  for (long i = 0; i < 4000; ++i) {
    double velocity = p[15];
    for (long planet = 0; planet < 3; ++planet) {
      const double* orbit = p + 5 * planet;
      double eccentricity = 0.3 + 0.5 * orbit[1];
      double anomaly = eccentricAnomaly(times[i] / (double(3 + 4 * planet) + orbit[0]) + orbit[2], eccentricity);
      double trueAnomaly =
          std::atan2(std::sqrt(1 - eccentricity * eccentricity) * std::sin(anomaly), std::cos(anomaly) - eccentricity);
      velocity += (1 + orbit[3]) * (std::cos(trueAnomaly + orbit[4]) + eccentricity * std::cos(orbit[4]));
    }
    misfit += square(velocity - velocities[i]);
  }
  return misfit;
}

double grid(const double* p) {
  const long buses = 10000;
  double* active = zeros(buses);
  double* reactive = zeros(buses);
  for (long i = 0; i < buses; ++i) {
    active[i] = demand[i];
    reactive[i] = 0.3 * demand[i];
  }
  double penalty = 0;
  for (const Line& line : lines) {
    double u = 1 + 0.1 * p[line.from];
    double v = 1 + 0.1 * p[line.to];
    double angle = 0.3 * (p[buses + line.from] - p[buses + line.to]);
    double c = u * v * std::cos(angle);
    double s = u * v * std::sin(angle);
    double flow = line.conductance * (u * u - c) - line.susceptance * s;
    active[line.from] += flow;
    active[line.to] += line.conductance * (v * v - c) + line.susceptance * s;
    reactive[line.from] += line.susceptance * (c - u * u) - line.conductance * s;
    reactive[line.to] += line.susceptance * (c - v * v) + line.conductance * s;
    if (std::abs(flow) > 0.8) penalty += square(std::abs(flow) - 0.8);
  }
  double total = 10 * penalty;
  for (long i = 0; i < buses; ++i) total += square(active[i]) + square(reactive[i]);
  std::free(active);
  std::free(reactive);
  return total;
}

struct Rotation {
  double scalar;
  Vec vector;

  Rotation followedBy(const Rotation& other) const {
    return {scalar * other.scalar - dot(vector, other.vector),
            other.vector * scalar + vector * other.scalar + cross(vector, other.vector)};
  }
  Vec appliedTo(Vec point) const {
    Vec turned = cross(vector, point) * 2;
    return point + turned * scalar + cross(vector, turned);
  }
};

double arm(const double* p) {
  double cost = 0;
  for (long point = 1; point < 2000; ++point) {
    Rotation pose{1, {0, 0, 0}};
    Vec tip{0, 0, 0};
    for (long joint = 0; joint < 7; ++joint) {
      double angle = p[7 * point + joint];
      cost += square(angle - p[7 * (point - 1) + joint]);
      pose = pose.followedBy({std::cos(angle), axes[joint] * std::sin(angle)});
      tip = tip + pose.appliedTo({0, 0, 0.2});
      for (const Vec& obstacle : obstacles) {
        Vec gap = tip - obstacle;
        double clearance = std::sqrt(dot(gap, gap)) - 0.4;
        if (clearance < 0) cost += 20 * clearance * clearance;
      }
    }
  }
  return cost;
}

double phylogeny(const double* p) {
  double change[62];
  for (long node = 0; node < 62; ++node) change[node] = 0.25 - 0.25 * std::exp(-0.2 * std::exp(p[node]));
  double total = 0;
  for (const auto& site : sites) {
    double partial[63][4];
    for (long node = 0; node < 63; ++node)
      for (long state = 0; state < 4; ++state) partial[node][state] = node >= 32 || state == site[node] ? 1 : 0;
    for (long node = 0; node < 62; ++node) {
      double any = 0;
      for (long state = 0; state < 4; ++state) any += partial[node][state];
      for (long state = 0; state < 4; ++state)
        partial[parent[node]][state] *= change[node] * any + (1 - 4 * change[node]) * partial[node][state];
    }
    double likelihood = 0;
    for (long state = 0; state < 4; ++state) likelihood += 0.25 * partial[62][state];
    total += std::log(likelihood);
  }
  return total;
}

struct Splat {
  double x, y, sharpness, opacity;
  Vec colour;
};

double splats(const double* p) {
  Splat blobs[60];
  for (long k = 0; k < 60; ++k) {
    const double* own = p + 7 * k;
    blobs[k] = {32 + 60 * own[0], 32 + 60 * own[1], 0.02 * std::exp(own[2]), 1 / (1 + std::exp(-own[3])),
                Vec{0.5 + own[4], 0.5 + own[5], 0.5 + own[6]}};
  }
  double misfit = 0;
  for (long row = 0; row < 64; ++row)
    for (long column = 0; column < 64; ++column) {
      Vec colour{0, 0, 0};
      double clear = 1;
      for (const Splat& blob : blobs) {
        double power = blob.sharpness * (square(double(column) - blob.x) + square(double(row) - blob.y));
        if (power > 6) continue;
        double alpha = blob.opacity * std::exp(-power);
        colour = colour + blob.colour * (clear * alpha);
        clear *= 1 - alpha;
      }
      double grey = image[row][column];
      Vec error = colour - Vec{grey, 0.8 * grey, 1 - grey};
      misfit += dot(error, error);
    }
  return misfit;
}

void makeData() {
  for (long i = 0; i < 4000; ++i) {
    times[i] = 0.37 * double(i) + wave(i);
    velocities[i] = 3 * wave(i + 9);
  }
  for (long k = 0; k < 30000; ++k) lines[k] = {k / 3, (k / 3 + 1 + k * k % 97) % 10000, 1 + wave(k), -5 + wave(k + 1)};
  for (long i = 0; i < 10000; ++i) demand[i] = wave(i + 2);
  for (long k = 0; k < 7; ++k) axes[k] = {double(k % 3 == 0), double(k % 3 == 1), double(k % 3 == 2)};
  for (long k = 0; k < 8; ++k) obstacles[k] = {1.5 * wave(3 * k + 20), 1.5 * wave(3 * k + 21), 0.7 + wave(3 * k + 22)};
  for (long node = 0; node < 62; ++node) parent[node] = 32 + node / 2;
  for (long site = 0; site < 2000; ++site)
    for (long leaf = 0; leaf < 32; ++leaf)
      sites[site][leaf] = (site + leaf * (site % 7) / 50 + leaf * site % 29 / 27) % 4;
  for (long i = 0; i < 4096; ++i) image[i / 64][i % 64] = 0.5 + wave(i);
}

} // namespace

int main(int count, char** arguments) {
  const char* only = count > 1 ? arguments[1] : nullptr;
  makeData();
  measure<planets>(only, "planets", 16);
  measure<grid>(only, "grid", 20000);
  measure<arm>(only, "arm", 7L * 2000);
  measure<phylogeny>(only, "phylogeny", 62);
  measure<splats>(only, "splats", 7L * 60);
}
