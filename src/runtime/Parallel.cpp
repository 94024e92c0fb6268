// `parallel_map` on oneTBB. Only programs that use it link this file, and so load that library.
#include "runtime/Runtime.h"
#include "runtime/Thread.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <exception>

namespace talus::runtime {
namespace {

constexpr size_t workerStackSize = size_t{128} << 20;
/// Enough pieces for each worker to even out calls of unequal cost.
constexpr int64_t piecesPerWorker = 8;

struct Pool {
  tbb::global_control parallelism{tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threadCount())};
  tbb::global_control stackSize{tbb::global_control::thread_stack_size, workerStackSize};
  tbb::task_arena arena{static_cast<int>(threadCount())};
};

/// Hands out the indices in rising order, so the stop that it keeps is the one that a plain loop would meet.
class Job {
public:
  Job(ParallelBody body, void* frame, int64_t count, int64_t workers, Site site)
      : body(body), frame(frame), count(count), pieceSize(std::max<int64_t>(1, count / (workers * piecesPerWorker))),
        site(site) {}

  void work(Thread& worker, Thread& parent) {
    for (int64_t begin = 0; (begin = next.fetch_add(pieceSize)) < count;) {
      worker.journal.joinShare(parent.journal, begin);
      try {
        runOn(worker, [&] { body(frame, begin, std::min(begin + pieceSize, count), &worker, site); });
      } catch (...) {
        keepFailure(begin);
      }
    }
  }

  void rethrowFailure() const {
    if (failure) std::rethrow_exception(failure);
  }

private:
  void keepFailure(int64_t index) {
    next = count;
    std::lock_guard lock(mutex);
    if (failure && failedIndex < index) return;
    failure = std::current_exception();
    failedIndex = index;
  }

  ParallelBody body;
  void* frame;
  int64_t count;
  int64_t pieceSize;
  Site site;
  std::atomic<int64_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  int64_t failedIndex = 0;
};

} // namespace

void talus_parallel_for(ParallelBody body, void* frame, int64_t count, Thread* thread, Site site) {
  thread->site = site;
  int64_t workerCount = thread->isWorker ? 1 : std::min(threadCount(), count);
  if (workerCount <= 1) return body(frame, 0, count, thread, site);

  while (std::ssize(thread->workers) < workerCount) thread->workers.push_back(std::make_unique<Thread>(thread));
  for (auto& worker : thread->workers) worker->muteCount = thread->muteCount;
  // Never destroyed, since a host's other threads may still be using it at exit.
  static Pool& pool = *new Pool;
  Job job(body, frame, count, workerCount, site);
  auto work = [&](int64_t worker) { job.work(*thread->workers[worker], *thread); };
  pool.arena.execute([&] { tbb::parallel_for(int64_t{0}, workerCount, work, tbb::simple_partitioner()); });
  job.rethrowFailure();
  // Workers allocate the results that this thread frees, so its caches would otherwise grow for ever.
  thread->trimCachesIfLarge();
}

} // namespace talus::runtime
