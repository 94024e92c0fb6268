// The threads of oneTBB. Only programs that use them link this part, and so load that library.
#pragma once

#include <cstdint>
#include <functional>

namespace talus::runtime {

/// Calls `task` with each of 0 ..< count, on up to `threadCount()` threads, and waits for all. `task` must not throw.
void runOnPool(int64_t count, const std::function<void(int64_t)>& task);

} // namespace talus::runtime
