// `parallel_map`: shares out the indices, and keeps the first stop.
#include "runtime/ParallelPool.h"
#include "runtime/Runtime.h"
#include "runtime/Thread.h"

#include <algorithm>
#include <exception>

namespace talus::runtime {
namespace {

/// Enough pieces for each worker to even out calls of unequal cost.
constexpr int64_t piecesPerWorker = 8;

/// Hands out the indices in rising order. If several calls stop, it reports the lowest index, as a plain loop would.
class Job {
public:
  Job(ParallelBody body, void* frame, int64_t count, int64_t workers, Site site)
      : body(body), frame(frame), count(count), pieceSize(std::max<int64_t>(1, count / (workers * piecesPerWorker))),
        site(site) {}

  void work(Thread& worker, Thread& parent) {
    for (int64_t begin = 0; (begin = next.fetch_add(pieceSize, std::memory_order_relaxed)) < count;) {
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
  Job job(body, frame, count, workerCount, site);
  auto work = [&](int64_t worker) { job.work(*thread->workers[worker], *thread); };
  runOnPool(workerCount, std::ref(work));
  job.rethrowFailure();
  // Workers allocate the results that this thread frees, so its caches would otherwise grow for ever.
  thread->trimCachesIfLarge();
}

} // namespace talus::runtime
