#include "runtime/Host.h"

#include "runtime/FloatEnvironment.h"
#include "runtime/Interrupt.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <optional>

namespace talus::runtime {
namespace {

std::atomic<Printer> attachedPrinter = nullptr;

struct StartOutcome {
  /// Its heap holds the module's globals. Calls run on other states, whose memory is all freed after a stop.
  Thread thread;
  std::optional<std::string> failure;
};

/// One of the host's threads. It has a state for each call in progress: several if Talus calls C that calls Talus.
struct HostThread {
  std::vector<std::unique_ptr<Thread>> states;
  size_t depth = 0;
  std::optional<std::string> failure;
};

template <class Body> std::optional<std::string> failureOf(Thread& thread, const Body& body) {
  try {
    runOn(thread, body);
    return std::nullopt;
  } catch (Stop& stop) {
    return std::move(stop.message);
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}

const StartOutcome& ensureStarted(HostedModule& module) {
  std::atomic_ref<void*> published(module.outcome);
  if (void* outcome = published.load(std::memory_order_acquire)) return *static_cast<StartOutcome*>(outcome);
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (void* outcome = published.load()) return *static_cast<StartOutcome*>(outcome);
  auto* outcome = new StartOutcome;
  // A stop here frees nothing: the imports that had started keep their globals, which other modules may still use.
  outcome->failure = failureOf(outcome->thread, [&] { module.start(&outcome->thread, nullptr); });
  outcome->thread.trimCaches();
  published.store(outcome, std::memory_order_release);
  return *outcome;
}

} // namespace

Printer hostPrinter() { return attachedPrinter; }

InterruptPoll talus_host_attach(Printer printer, const void* code, const void* codeEnd) {
  attachedPrinter = printer;
  enlistCode(code, codeEnd);
  return pollInterrupt;
}

const char* talus_host_call(HostedModule* module, HostCall call, void* frame) {
  return talus_host_repeat(module, call, frame, nullptr, nullptr);
}

const char* talus_host_repeat(HostedModule* module, HostCall call, void* frame, Advance advance, void* context) {
  const DefaultFloatEnvironment environment;
  const StartOutcome& start = ensureStarted(*module);
  if (start.failure) return start.failure->c_str();
  static thread_local HostThread host;
  if (host.depth == host.states.size()) host.states.push_back(std::make_unique<Thread>());
  Thread& thread = *host.states[host.depth++];
  const InterruptibleCall interruptible(thread);
  host.failure = failureOf(thread, [&] {
    do {
      interruptible.renew();
      call(frame, &thread, nullptr);
    } while (advance && advance(context));
  });
  if (host.failure) thread.discardMemory();
  --host.depth;
  return host.failure ? host.failure->c_str() : nullptr;
}

} // namespace talus::runtime
