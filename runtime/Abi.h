// The layouts and functions on which generated code and the runtime agree.
#pragma once

#include <cstdint>

namespace talus::runtime {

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

/// The letters that tell `talus_stop` the type of each detail.
enum class DetailKind : char { Int = 'i', Bool = 'b', Double = 'd', Float = 'f', String = 's' };

using ModuleStart = void (*)(Thread* thread, Site site);
/// Runs the calls of a `parallel_map` for the indices in begin ..< end.
using ParallelBody = void (*)(void* frame, int64_t begin, int64_t end, Thread* thread, Site site);

extern "C" {

int talus_main(int count, char** arguments, ModuleStart start);

/// Each `{}` of the message shows a detail. A `Bool` comes as an `int64_t`, a `Float` as a `double`, and a `String`
/// as its address and length.
[[noreturn]] void talus_stop(Site site, const char* message, const char* detailKinds, ...);
[[noreturn]] void talus_stop_index(Site site, int64_t index, int64_t count);
[[noreturn]] void talus_stop_stack(Site site, Thread* thread);

void* talus_allocate(int64_t count, int64_t itemSize, Thread* thread, Site site);
/// Moves `count` items into a new block with room for `capacity`.
void* talus_reallocate(void* block, int64_t count, int64_t capacity, int64_t itemSize, Thread* thread, Site site);
void talus_free(void* block, Thread* thread);

/// Starts a chunk of the arena, and takes the room for the records from it.
void* talus_tape_grow(int64_t count, int64_t recordSize, Thread* thread, Site site);
/// Room for a value that the arena destroys when it is released.
void* talus_tape_adopt(int64_t size, Destroyer destroy, Thread* thread, Site site);
void talus_tape_release(char* mark, Thread* thread);

/// Tells the search for leaks of a global that owns memory.
void talus_register_global(void* value, Destroyer destroy);

void talus_parallel_for(ParallelBody body, void* frame, int64_t count, Thread* thread, Site site);

double talus_polygamma(double order, double x);
/// `lgamma`, less its write to the global `signgam`.
double talus_lgamma(double x);
}

} // namespace talus::runtime
