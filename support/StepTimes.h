// What `--time-passes` prints.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace talus {

/// One line on standard error, such as `    12.345 ms  inline (Main)`.
void printStepTime(std::string_view step, std::string_view subject, std::chrono::steady_clock::duration time);

/// Sums the time of steps that run many times, perhaps on several threads.
class StepTimes {
public:
  /// Adds the time for which it lives. `times` may be null.
  class Stopwatch {
  public:
    Stopwatch(StepTimes* times, std::string_view step) : times(times), step(step) {}
    ~Stopwatch();
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;

  private:
    StepTimes* times;
    std::string_view step;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  };

  /// Prints the steps in the order in which each first ended, and forgets them.
  void print(std::string_view subject);

private:
  using Sum = std::pair<std::string_view, std::chrono::steady_clock::duration>;

  std::mutex mutex;
  std::vector<Sum> sums;
};

} // namespace talus
