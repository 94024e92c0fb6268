#include "runtime/Interrupt.h"

#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <unistd.h>

#include <csignal>

namespace talus::runtime {
namespace {

// A call is known by its `Usage`, which its workers share.
thread_local const Usage* interruptible = nullptr;
std::atomic<const Usage*> interrupted = nullptr;

// These lists only grow, so that a signal handler can read them.
struct Code {
  const void* begin;
  const void* end;
  const Code* next;
};
std::atomic<const Code*> generatedCode = nullptr;

struct Worker {
  pid_t id;
  const Worker* next;
};
std::atomic<const Worker*> workers = nullptr;

bool isGenerated(const void* instruction) {
  for (const Code* code = generatedCode; code; code = code->next)
    if (instruction >= code->begin && instruction < code->end) return true;
  return false;
}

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

void enlistCode(const void* begin, const void* end) {
  if (isGenerated(begin)) return;
  auto* code = new Code{begin, end, generatedCode};
  while (!generatedCode.compare_exchange_weak(code->next, code)) {
  }
}

void pollInterrupt(int signal, const void* instruction, bool isCaller) {
  if (isCaller) {
    if (!interruptible) return;
    interrupted = interruptible;
    for (const Worker* worker = workers; worker; worker = worker->next)
      if (worker->id != gettid()) tgkill(getpid(), worker->id, signal);
  }
  if (!isGenerated(instruction)) return;
  // `runOn` makes a stop of this, and the host, which asked for it, ignores the message.
  if (Thread* thread = runningThread(); isInterrupted(thread)) std::longjmp(*thread->escape, 1);
}

void stopIfInterrupted() {
  if (interrupted.load(std::memory_order_relaxed) && isInterrupted(runningThread())) stopAt(nullptr, "interrupted");
}

} // namespace talus::runtime
