#include "runtime/ParallelPool.h"

#include "runtime/Runtime.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#ifdef TALUS_SANITIZE_THREAD
#include <sanitizer/tsan_interface.h>
#endif

namespace talus::runtime {
namespace {

constexpr size_t workerStackSize = size_t{128} << 20;

struct Pool {
  tbb::global_control parallelism{tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threadCount())};
  tbb::global_control stackSize{tbb::global_control::thread_stack_size, workerStackSize};
  tbb::task_arena arena{static_cast<int>(threadCount())};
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

} // namespace

void runOnPool(int64_t count, const std::function<void(int64_t)>& task) {
  // Never destroyed, since a host's other threads may still be using it at exit.
  static Pool& pool = *new Pool;
  Ordering start;
  Ordering end;
  auto run = [&](int64_t index) {
    start.observe();
    task(index);
    end.signal();
  };
  start.signal();
  pool.arena.execute([&] { tbb::parallel_for(int64_t{0}, count, run, tbb::simple_partitioner()); });
  end.observe();
}

} // namespace talus::runtime
