// `parallel_map`: shares out the indices, and keeps the first stop.
#include "runtime/CallChain.h"
#include "runtime/FloatEnvironment.h"
#include "runtime/Interrupt.h"
#include "runtime/ParallelPool.h"
#include "runtime/Runtime.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <algorithm>
#include <exception>
#include <span>
#include <thread>

namespace talus::runtime {
namespace {

/// Enough pieces for each worker to even out calls of unequal cost.
constexpr int64_t piecesPerWorker = 8;

/// Runs the calls for begin ..< end, each with its own part of the journal.
void runCalls(ParallelBody body, void* frame, int64_t begin, int64_t end, Thread& thread, Site site,
              std::span<Journal> parts) {
  for (int64_t index = begin; index < end; ++index) {
    std::swap(thread.journal, parts[index]);
    body(frame, index, index + 1, &thread, site);
    std::swap(thread.journal, parts[index]);
  }
}

/// Hands out the indices in rising order. If several calls stop, it reports the lowest index, as a plain loop would.
class Job {
public:
  Job(ParallelBody body, void* frame, int64_t count, int64_t workers, Site site)
      : body(body), frame(frame), count(count), pieceSize(std::max<int64_t>(1, count / (workers * piecesPerWorker))),
        site(site) {}

  void work(Thread& worker, std::span<Journal> parts) {
    const DefaultFloatEnvironment environment;
    enlistWorker();
    for (int64_t begin = 0; (begin = next.fetch_add(pieceSize, std::memory_order_relaxed)) < count;) {
      try {
        runOn(worker, [&] { runCalls(body, frame, begin, std::min(begin + pieceSize, count), worker, site, parts); });
      } catch (...) {
        keepFailure(begin);
      }
    }
  }

  void rethrowFailure() const {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (Stop& stop) {
      // On another thread's stack, the chain of calls ended at the pool.
      const StopTracer* tracer = stopTracer;
      if (tracer && failedThread != std::this_thread::get_id()) stop.message += tracer->describeCalls();
      throw;
    }
  }

private:
  void keepFailure(int64_t index) {
    next = count;
    std::lock_guard lock(mutex);
    if (failure && failedIndex < index) return;
    failure = std::current_exception();
    failedIndex = index;
    failedThread = std::this_thread::get_id();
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
  std::thread::id failedThread;
};

} // namespace

void talus_parallel_for(ParallelBody body, void* frame, int64_t count, Thread* thread, Site site) {
  thread->site = site;
  // A trace adds to its own thread's graph.
  int64_t workerCount = thread->isWorker || thread->graph.isOpen() ? 1 : std::min(threadCount(), count);
  Journal& journal = thread->journal;
  if (journal.needsOneThread() || (workerCount <= 1 && !journal.isOpen())) return body(frame, 0, count, thread, site);
  std::vector<Journal> parts = journal.split(count);
  if (workerCount <= 1) {
    runCalls(body, frame, 0, count, *thread, site, parts);
    return journal.join(parts);
  }

  while (std::ssize(thread->workers) < workerCount) thread->workers.push_back(std::make_unique<Thread>(thread));
  for (auto& worker : thread->workers) {
    worker->muteCount = thread->muteCount;
    worker->searchDepth = thread->searchDepth;
  }
  Job job(body, frame, count, workerCount, site);
  auto work = [&](int64_t worker) { job.work(*thread->workers[worker], parts); };
  runOnPool(workerCount, std::ref(work));
  job.rethrowFailure();
  journal.join(parts);
  // Workers allocate the results that this thread frees, so its caches would otherwise grow for ever.
  thread->trimCachesIfLarge();
}

} // namespace talus::runtime
