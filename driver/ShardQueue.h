// Compiles the shards of one module on as many cores as the rest of the build leaves free.
#pragma once

#include "backend/codegen/Codegen.h"
#include "driver/TextList.h"

#include <atomic>
#include <deque>
#include <future>

namespace talus::driver {

/// The cores that a build may use, shared with the processes that it forks. Nothing ever waits for one, since a process
/// that is killed does not give its own back.
class Cores {
public:
  /// Zero stands for all that this process may use.
  explicit Cores(unsigned wanted);
  ~Cores();
  Cores(const Cores&) = delete;
  Cores& operator=(const Cores&) = delete;

  void take() { ++*busy; }
  bool takeIfFree();
  void giveBack() { --*busy; }
  bool areOverbooked() const { return *busy > count; }

  const unsigned count;

private:
  std::atomic<unsigned>* busy;
};

class ShardQueue {
public:
  /// The calling thread has a core already. `compile` runs on it and on others.
  ShardQueue(Cores& cores, FunctionRef<std::string(Shard&)> compile) : cores(cores), compile(compile) {}

  void add(std::unique_ptr<Shard> shard);
  /// What `compile` gave for each shard, in order. It throws what that threw.
  TextList finish();

private:
  /// Gives how many shards wait.
  size_t recruit();
  bool compileOne();

  Cores& cores;
  FunctionRef<std::string(Shard&)> compile;
  std::mutex mutex;
  std::deque<std::pair<size_t, std::unique_ptr<Shard>>> waiting;
  TextList results;
  /// Last, so that they end before anything that they use.
  std::vector<std::future<void>> helpers;
};

} // namespace talus::driver
