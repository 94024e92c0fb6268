// The layouts and functions on which generated code and the runtime agree.
#pragma once

#include <cstdint>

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

/// The library's `Complex`, as an element of an array.
template <class T> struct Complex {
  T real;
  T imaginary;
};

/// `FILE:LINE` in the user's source, or null.
using Site = const char*;

/// The part of a thread's state that generated code reads and writes itself.
struct ThreadHeader {
  /// The free room in the arena's newest chunk.
  char* tapeCursor = nullptr;
  char* tapeLimit = nullptr;
  /// A frame below this address has run out of stack.
  const char* stackLimit = nullptr;
  /// The line that is calling a function of `Convention::Runtime`.
  Site site = nullptr;
  int64_t muteCount = 0;
};

struct Thread;

/// Ends the life of the value at an address.
using Destroyer = void (*)(void* value, Thread* thread);

/// The start of what a closure captured. Only the count ever changes.
struct ContextHeader {
  int64_t references;
  /// Destroys the captures and frees the context.
  Destroyer destroy;
};

/// The start of a `KeptTape`, whose references are counted as a context's are.
struct KeptTapeHeader {
  ContextHeader context;
  void* root;
  int64_t maker;
};

/// The letters that tell `talus_stop` the type of each detail.
enum class DetailKind : char { Int = 'i', Bool = 'b', Double = 'd', Float = 'f', String = 's' };

/// What the journal may assume of a call that leaves Talus.
enum class CallKind : uint8_t {
  /// A C function whose result is used. It may read and change any state.
  Query,
  /// One that is called for its effect alone, or `writeMatrix`.
  Action,
  /// A C function that has a rule. It may read state, and is taken to change none.
  Formula,
  /// One of the C library's random generators, which changes only its own state.
  Draw,
  /// `now()`.
  Clock,
  /// A read of a file.
  Read,
};

using ModuleStart = void (*)(Thread* thread, Site site);
/// Runs the calls of a `parallel_map` for the indices in begin ..< end.
using ParallelBody = void (*)(void* frame, int64_t begin, int64_t end, Thread* thread, Site site);

/// Runs Talus code for a host. It must copy out and destroy the results: nothing that it allocates may outlive it.
using HostCall = void (*)(void* frame, Thread* thread, Site site);
struct HostedModule;

extern "C" {
#define ROUTINE(Name, Result, symbol, parameters) Result symbol parameters;
#define FUNCTION(Name, Purity, symbol, parameters) void symbol parameters;
#include "runtime/Functions.def"
}

} // namespace talus::runtime
