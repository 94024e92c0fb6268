// What generated derivatives call.
#include "runtime/Runtime.h"
#include "runtime/Thread.h"

#include <algorithm>

namespace talus::runtime {
namespace {

/// An array of zeros that must not be written to. A freed one is still all zeros, so it is reused in constant time.
template <class T> Array<T> sharedZeros(int64_t count) {
  if (count == 0) return {};
  uint64_t bytes = count * sizeof(T);
  void* block = currentThread().heap.reuseZeros(bytes);
  if (!block) block = Heap::keepZero(allocate(count, sizeof(T)));
  return {static_cast<T*>(block), count, count};
}

/// C(states + runs, runs): how many passes that many states can reverse, if none is run more than `runs` times.
double reach(int64_t states, int64_t runs) {
  double passes = runs < 0 ? 0 : 1;
  for (int64_t i = 1; i <= std::min(states, runs); ++i)
    passes = passes * static_cast<double>(std::max(states, runs) + i) / static_cast<double>(i);
  return passes;
}

} // namespace

extern "C" {

void talus_zero_tangent_f64(const int64_t* count, Array<double>* zeros) { *zeros = sharedZeros<double>(*count); }
void talus_zero_tangent_f32(const int64_t* count, Array<float>* zeros) { *zeros = sharedZeros<float>(*count); }

/// `explain-defaults` removes the calls of this function. It exists for `--oracle`, which runs code before that pass.
void talus_note_default(const String* /*choice*/) {}

/// Griewank's binomial schedule: of `length` passes, how many to run before saving a state in one of the `free` slots.
void talus_checkpoint_stride(const int64_t* length, const int64_t* free, int64_t* stride) {
  *stride = *length - 1;
  if (*free <= 0) return;
  auto passes = static_cast<double>(*length);
  int64_t states = *free + 1;
  int64_t runs = 0;
  for (double reached = 1; reached < passes;) {
    ++runs;
    reached = reached * static_cast<double>(states + runs) / static_cast<double>(runs);
  }
  double least = std::max({1.0, reach(states, runs - 2), passes - reach(states - 1, runs)});
  *stride = std::min(*stride, static_cast<int64_t>(least));
}

void talus_add_to_search_depth(const int64_t* change) { currentThread().searchDepth += *change; }
void talus_is_searching(bool* answer) { *answer = currentThread().searchDepth > 0; }

void talus_fits_in_memory(const double* bytes, bool* fits) {
  constexpr double beyondAnyMemory = 0x1p62;
  *fits = *bytes < beyondAnyMemory && !exceedsMemory(static_cast<int64_t>(*bytes));
}

} // extern "C"

} // namespace talus::runtime
