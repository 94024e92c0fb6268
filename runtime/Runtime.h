// What the definition of a `FUNCTION` of Functions.def may use.
#pragma once

#include "runtime/Abi.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace talus::runtime {

/// Uninitialized room for `count` items; null for no bytes. Stops if there is no memory.
void* allocate(int64_t count, int64_t itemSize);
/// Frees what `allocate` gave, on this thread or another. It takes null too.
void release(void* block);

/// An array of uninitialized elements.
template <class T> Array<T> makeArray(int64_t count) {
  return {static_cast<T*>(allocate(count, sizeof(T))), count, count};
}

inline String makeString(std::string_view text) {
  String string = makeArray<char>(static_cast<int64_t>(text.size()));
  if (!text.empty()) std::memcpy(string.data, text.data(), text.size());
  return string;
}

inline std::string_view view(const String& string) { return {string.data, static_cast<size_t>(string.count)}; }

/// Stops the program with `FILE:LINE: cause`, for the user's line that led here. It throws, so destructors run.
[[noreturn]] void stop(std::string_view cause);

/// Whether what `print` writes must be dropped.
bool isMuted();
void addToMuteCount(int64_t change);

/// The program's name and arguments; none in a host program.
Array<char*> commandLine();

/// How many threads a `parallel_map` may use: `TALUS_THREADS`, or else the processors that it has use of.
int64_t threadCount();

/// Starts measuring the memory of this thread and its workers, stored values included.
void startMeasuringMemory();
/// The most bytes held at once since then, beyond those held at the start.
int64_t measuredPeakBytes();

} // namespace talus::runtime
