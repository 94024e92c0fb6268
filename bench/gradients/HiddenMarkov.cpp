#include "Timing.h"

static double logLikelihood(const std::vector<double>& logits) {
  const int states = 16, symbols = 8;
  std::vector<double> weights(logits.size()), belief(states, 1.0), next(states);
  for (size_t i = 0; i < logits.size(); ++i) weights[i] = std::exp(logits[i]);
  double total = 0;
  for (int t = 0; t < 2000; ++t) {
    int symbol = (t * t + t / 3) % symbols;
    double mass = 0;
    for (int to = 0; to < states; ++to) {
      double reach = 0;
      for (int from = 0; from < states; ++from) reach += belief[from] * weights[to * states + from];
      next[to] = reach * weights[states * states + to * symbols + symbol];
      mass += next[to];
    }
    for (int to = 0; to < states; ++to) belief[to] = next[to] / mass;
    total += std::log(mass);
  }
  return total;
}

int main() { timeFunction(samples(16 * 24), logLikelihood); }
