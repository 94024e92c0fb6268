// What the functions that the standard library declares with `@_runtime` may use.
//
// Such a function is `extern "C"`, returns nothing, and takes the address of each leaf of its arguments and then of
// each leaf of its results. `Int` is `int64_t` and `Bool` is `bool`. It borrows its arguments, but for `inout` ones,
// and its caller owns the results, which start uninitialized:
//
//     extern "C" void talus_repeat(const String* text, const int64_t* times, String* result);
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace talus::runtime {

/// Uniquely owns its elements. All-zero bits are the empty array.
template <class T> struct Array {
  T* data = nullptr;
  int64_t count = 0;
  int64_t capacity = 0;

  T* begin() const { return data; }
  T* end() const { return data + count; }
  T& operator[](int64_t index) const { return data[index]; }
};

/// UTF-8 with no terminator. A literal has no capacity, and does not own its bytes.
using String = Array<char>;

/// Uninitialized room for `count` items; null for no bytes. Stops if there is no memory.
void* allocate(int64_t count, int64_t itemSize);
/// Takes what `allocate` gave, on any thread, or null.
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

/// Whether code is being run again, so that its output must be dropped.
bool isMuted();
void addToMuteCount(int64_t change);

/// The program's name and arguments; none in a host program.
Array<char*> commandLine();

/// How many threads a `parallel_map` may use: `TALUS_THREADS`, or else the number of processors.
int64_t threadCount();

/// Starts measuring the memory of this thread and its workers, stored values included.
void startMeasuringMemory();
/// The most bytes held at once since then, beyond those held at the start.
int64_t measuredPeakBytes();

} // namespace talus::runtime
