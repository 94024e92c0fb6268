#include "runtime/Limits.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <vector>

namespace talus::runtime {
namespace {

/// The numbers at the start of a file. There are none if it is missing or says `max`.
std::vector<int64_t> numbersIn(const std::string& path) {
  std::ifstream file(path);
  std::vector<int64_t> numbers;
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void applyGroup(const std::string& folder, GroupLimits& limits) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"})
    for (int64_t bytes : numbersIn(folder + name)) limits.bytes = std::min(limits.bytes, bytes);
  // A quota and its period.
  std::vector<int64_t> share = numbersIn(folder + "/cpu.max");
  if (share.empty()) share = numbersIn(folder + "/cpu.cfs_quota_us");
  if (share.size() == 1)
    for (int64_t period : numbersIn(folder + "/cpu.cfs_period_us")) share.push_back(period);
  if (share.size() == 2) limits.processors = std::min(limits.processors, ((share[0] - 1) / share[1]) + 1);
}

} // namespace

GroupLimits findGroupLimits(const std::string& root) {
  GroupLimits limits;
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is `NUMBER:CONTROLLERS:PATH`. Version 2 names no controllers.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    const std::string listed = "," + controllers + ",";
    if (!controllers.empty() && listed.find(",memory,") == listed.npos && listed.find(",cpu,") == listed.npos) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + controllers;
    // A container may have its own group mounted at the top, so that the lower folders are missing.
    for (size_t slash = path.size(); slash != path.npos; slash = path.rfind('/')) {
      path.resize(slash);
      applyGroup(mount + path, limits);
    }
  }
  return limits;
}

int64_t processorCount() {
  cpu_set_t processors;
  const int64_t count = sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
  return count == 1 ? 1 : std::min(count, findGroupLimits().processors);
}

std::optional<size_t> addressSpaceLimit() {
  rlim_t least = RLIM_INFINITY;
  for (auto resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, limit.rlim_cur);
  return least == RLIM_INFINITY ? std::nullopt : std::optional(least);
}

bool hasAddressSpace(size_t bytes) {
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

int64_t countStartableThreads(int64_t wanted, size_t stackSize) {
  std::vector<pthread_t> started;
  started.reserve(wanted);
  std::mutex gate;
  auto passGate = [](void* mutex) -> void* {
    const std::lock_guard passing(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackSize);
  gate.lock();
  for (pthread_t thread{}; std::ssize(started) < wanted && pthread_create(&thread, &attributes, passGate, &gate) == 0;)
    started.push_back(thread);
  gate.unlock();
  for (pthread_t thread : started) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return std::ssize(started);
}

} // namespace talus::runtime
