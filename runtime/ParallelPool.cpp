// A host may use oneTBB too, so none of that library's settings stays changed once a call has returned.
#include "runtime/ParallelPool.h"

#include "runtime/Limits.h"
#include "runtime/Runtime.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#ifdef TALUS_SANITIZE_THREAD
#include <sanitizer/tsan_interface.h>
#endif

/// Set in the child of a `fork`. It has none of oneTBB's threads, but may have locks that they held. Each library that
/// Talus builds has its own runtime, but all use one oneTBB, so the loader is told to make them share this flag.
extern "C" bool talus_has_lost_threads;
asm(R"(.pushsection .bss.talus_has_lost_threads, "aw", %nobits
       .globl talus_has_lost_threads
       .type talus_has_lost_threads, %gnu_unique_object
       .size talus_has_lost_threads, 1
       talus_has_lost_threads: .zero 1
       .popsection)");

namespace talus::runtime {
namespace {

using Control = tbb::global_control;

/// 128 MiB, or less where all the stacks together would take over a sixteenth of the address space.
size_t workerStackSize() {
  constexpr size_t largest = size_t{128} << 20;
  constexpr size_t smallest = size_t{1} << 20;
  const size_t share = addressSpaceLimit().value_or(SIZE_MAX) / 16 / threadCount();
  return std::clamp(share / smallest * smallest, smallest, largest);
}

/// oneTBB ends the process if it cannot start a thread or get memory for it, so it is asked for only half of the
/// workers that there is room for.
int affordableThreads() {
  constexpr size_t roomForOneTbb = size_t{16} << 20;
  constexpr size_t roomForWorker = size_t{2} << 20;
  if (!hasAddressSpace(roomForOneTbb)) return 1;
  const int64_t started = countStartableThreads(2 * (threadCount() - 1), workerStackSize() + roomForWorker);
  return static_cast<int>(1 + (started / 2));
}

class Pool {
public:
  Pool() {
    if (threads == 1) return;
    pthread_atfork(nullptr, nullptr, [] { talus_has_lost_threads = true; });
    const Control stackSize(Control::thread_stack_size, workerStackSize());
    arena.emplace(threads);
    if (addressSpaceLimit()) {
      startWorkers();
    } else {
      run(0, [](int64_t) {});
    }
  }

  bool hasWorkers() const { return threads > 1; }

  template <class Task> void run(int64_t count, const Task& task) {
    // The lowest of such limits holds, so one that the host has set is kept.
    std::optional<Control> moreThanProcessors;
    if (Control::active_value(Control::max_allowed_parallelism) < static_cast<size_t>(threads))
      moreThanProcessors.emplace(Control::max_allowed_parallelism, threads);
    arena->execute([&] { tbb::parallel_for(int64_t{0}, count, task, tbb::simple_partitioner()); });
  }

private:
  /// oneTBB starts a worker when it first has use for one, and by then the heap may have taken the room for its stack.
  void startWorkers() {
    using namespace std::chrono;
    const auto deadline = steady_clock::now() + 200ms;
    std::atomic<int> arrived = 0;
    run(threads, [&](int64_t) {
      for (++arrived; arrived < threads && steady_clock::now() < deadline;) std::this_thread::sleep_for(100us);
    });
  }

  const int threads = affordableThreads();
  std::optional<tbb::task_arena> arena;
};

/// An order that oneTBB keeps between threads. TSan cannot see into that library, so it checks nothing in this file,
/// and is told that what comes before a `signal` is done before what follows an `observe`.
struct Ordering {
#ifdef TALUS_SANITIZE_THREAD
  void signal() { __tsan_release(this); }
  void observe() { __tsan_acquire(this); }
#else
  void signal() {}
  void observe() {}
#endif
};

Pool& pool() {
  // Never destroyed, since a host's other threads may still be using it at exit.
  static Pool& only = *new Pool;
  return only;
}

} // namespace

void runOnPool(int64_t count, const std::function<void(int64_t)>& task) {
  if (talus_has_lost_threads || !pool().hasWorkers()) {
    for (int64_t index = 0; index < count; ++index) task(index);
    return;
  }
  Ordering start;
  Ordering end;
  start.signal();
  pool().run(count, [&](int64_t index) {
    start.observe();
    task(index);
    end.signal();
  });
  end.observe();
}

} // namespace talus::runtime
