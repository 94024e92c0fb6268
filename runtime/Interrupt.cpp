#include "runtime/Interrupt.h"

#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <unistd.h>

#include <csignal>

// The linker defines these around the section that holds all generated code.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char generatedCodeBegin[] asm("__start_talus_text");
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char generatedCodeEnd[] asm("__stop_talus_text");

namespace talus::runtime {
namespace {

// A call is known by its `Usage`, which its workers share.
thread_local const Usage* interruptible = nullptr;
std::atomic<const Usage*> interrupted = nullptr;

/// A list that only grows, so that a signal handler can read it.
struct Worker {
  pid_t id;
  const Worker* next;
};
std::atomic<const Worker*> workers = nullptr;

bool isInterrupted(const Thread* thread) { return thread && thread->usage.get() == interrupted; }

} // namespace

InterruptibleCall::InterruptibleCall(const Thread& thread)
    : mark(interruptible), usage(thread.usage.get()), outer(std::exchange(mark, usage)) {}

InterruptibleCall::~InterruptibleCall() {
  mark = outer;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (interrupted == usage) interrupted = nullptr;
}

void letCallFinish() {
  const Usage* usage = std::exchange(interruptible, nullptr);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (usage && interrupted == usage) interrupted = nullptr;
}

void enlistWorker() {
  static thread_local bool isEnlisted = false;
  if (std::exchange(isEnlisted, true)) return;
  auto* worker = new Worker{gettid(), workers};
  while (!workers.compare_exchange_weak(worker->next, worker)) {
  }
}

void pollInterrupt(int signal, const void* instruction, bool isCaller) {
  if (isCaller) {
    if (!interruptible) return;
    interrupted = interruptible;
    for (const Worker* worker = workers; worker; worker = worker->next)
      if (worker->id != gettid()) tgkill(getpid(), worker->id, signal);
  }
  if (instruction < generatedCodeBegin || instruction >= generatedCodeEnd) return;
  // `runOn` makes a stop of this, and the host, which asked for it, ignores the message.
  if (Thread* thread = runningThread(); isInterrupted(thread)) std::longjmp(*thread->escape, 1);
}

void stopIfInterrupted() {
  if (interrupted.load(std::memory_order_relaxed) && isInterrupted(runningThread())) stopAt(nullptr, "interrupted");
}

} // namespace talus::runtime
