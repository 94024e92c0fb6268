#include "support/StepTimes.h"

#include <algorithm>
#include <cstdio>

namespace talus {

void printStepTime(std::string_view step, std::string_view subject, std::chrono::steady_clock::duration time) {
  std::fprintf(stderr, "%10.3f ms  %s (%s)\n", std::chrono::duration<double, std::milli>(time).count(),
               std::string(step).c_str(), std::string(subject).c_str());
}

StepTimes::Stopwatch::~Stopwatch() {
  if (!times) return;
  auto elapsed = std::chrono::steady_clock::now() - start;
  std::lock_guard lock(times->mutex);
  if (auto known = std::ranges::find(times->sums, step, &Sum::first); known != times->sums.end())
    known->second += elapsed;
  else
    times->sums.emplace_back(step, elapsed);
}

void StepTimes::print(std::string_view subject) {
  for (const auto& [step, time] : sums) printStepTime(step, subject, time);
  sums.clear();
}

} // namespace talus
