// The count of threads. It has a file of its own, so that a program that only asks for it does not load oneTBB.
#include "runtime/Limits.h"
#include "runtime/Runtime.h"

#include <charconv>
#include <cstdlib>
#include <string>

namespace talus::runtime {
namespace {

int64_t findThreadCount() {
  const char* setting = std::getenv("TALUS_THREADS");
  if (!setting || !*setting) return processorCount();
  constexpr int64_t mostThreads = 1024;
  int64_t count = 0;
  const char* end = setting + std::strlen(setting);
  if (std::from_chars(setting, end, count).ptr != end || count < 1 || count > mostThreads)
    stop("TALUS_THREADS must be a whole number from 1 to " + std::to_string(mostThreads) + ", not '" + setting + "'");
  return count;
}

} // namespace

int64_t threadCount() {
  static const int64_t count = findThreadCount();
  return count;
}

} // namespace talus::runtime
