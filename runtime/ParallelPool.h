// The threads of oneTBB. Only programs that use them link this part, and so load that library.
#pragma once

#include <cstdint>
#include <functional>

namespace talus::runtime {

/// Calls `task` with each of 0 ..< count, and waits for all. It uses `threadCount()` threads, or fewer if the system
/// grants no more. `task` must not throw.
void runOnPool(int64_t count, const std::function<void(int64_t)>& task);

} // namespace talus::runtime
