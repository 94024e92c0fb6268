#include "driver/ShardQueue.h"

#include "runtime/Limits.h"

#include <llvm/ADT/ScopeExit.h>

#include <sys/mman.h>

namespace talus::driver {

Cores::Cores(unsigned wanted) : count(wanted ? wanted : static_cast<unsigned>(runtime::processorCount())) {
  void* shared = mmap(nullptr, sizeof *busy, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  busy = new (shared) std::atomic<unsigned>(0);
  // LLVM recurses along chains of instructions, and the default may be small.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{64} << 20);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

Cores::~Cores() { munmap(busy, sizeof *busy); }

bool Cores::takeIfFree() {
  unsigned seen = *busy;
  return seen < count && busy->compare_exchange_strong(seen, seen + 1);
}

void ShardQueue::add(std::unique_ptr<Shard> shard) {
  {
    std::lock_guard lock(mutex);
    waiting.emplace_back(results.size(), std::move(shard));
    results.emplace_back();
  }
  // Emitting far ahead of LLVM would only take memory.
  if (recruit() > 4 * size_t{cores.count}) compileOne();
}

TextList ShardQueue::finish() {
  while (recruit() != 0) compileOne();
  for (std::future<void>& helper : helpers) helper.get();
  return std::move(results);
}

size_t ShardQueue::recruit() {
  std::lock_guard lock(mutex);
  // This thread takes one, and the hub is too small to be worth another.
  constexpr size_t fewestToShare = 3;
  if (waiting.size() < fewestToShare) return waiting.size();
  if (cores.takeIfFree()) {
    auto help = [this] {
      auto release = llvm::make_scope_exit([&] { cores.giveBack(); });
      while (!cores.areOverbooked() && compileOne()) continue;
    };
    // If no thread can start, `finish` runs the helper, which then finds nothing to do.
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, help));
  }
  return waiting.size();
}

bool ShardQueue::compileOne() {
  std::unique_lock lock(mutex);
  if (waiting.empty()) return false;
  auto [position, shard] = std::move(waiting.front());
  waiting.pop_front();
  lock.unlock();
  std::string result = compile(*shard);
  shard.reset();
  lock.lock();
  results[position] = std::move(result);
  return true;
}

} // namespace talus::driver
