// What the system lets this process use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace talus::runtime {

/// The tightest limits of the process's control groups and of all the groups above them, in versions 1 and 2.
struct GroupLimits {
  int64_t bytes = INT64_MAX;
  /// The CPU quota, rounded up.
  int64_t processors = INT64_MAX;
};

/// `root` is the folder that holds `proc` and `sys`.
GroupLimits findGroupLimits(const std::string& root = "");

/// The processors that the process may run on, or as many as its quota pays for.
int64_t processorCount();

/// The lesser of `ulimit -v` and `ulimit -d` in bytes, if either is set. Stacks count towards it, used or not.
std::optional<size_t> addressSpaceLimit();
/// Whether that limit has room for so many more bytes.
bool hasAddressSpace(size_t bytes);

/// How many of `wanted` further threads can run at once. It finds out by starting them.
int64_t countStartableThreads(int64_t wanted, size_t stackSize);

} // namespace talus::runtime
