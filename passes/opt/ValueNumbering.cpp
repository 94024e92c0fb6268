#include "passes/opt/ValueNumbering.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

bool computesSame(const Inst& left, const Inst& right) {
  return left.isSameAs(right) && std::ranges::equal(left.results, right.results, {}, &Value::type, &Value::type);
}

} // namespace

Inst* ValueNumbering::findOrAdd(Inst& inst) {
  if (history.size() >= buckets.size()) grow();
  // Fibonacci hashing, since the low bits of addresses say little.
  auto hash = static_cast<uint32_t>(inst.hash() * 0x9E3779B97F4A7C15 >> 32);
  for (uint32_t next = bucketOf(hash); next != none; next = history[next].previous)
    if (history[next].hash == hash && computesSame(*history[next].inst, inst)) return history[next].inst;
  history.push_back({&inst, hash, std::exchange(bucketOf(hash), history.size())});
  return nullptr;
}

void ValueNumbering::forgetSince(size_t mark) {
  for (; history.size() > mark; history.pop_back()) bucketOf(history.back().hash) = history.back().previous;
}

void ValueNumbering::grow() {
  buckets.assign(std::max<size_t>(256, 4 * buckets.size()), none);
  for (uint32_t position = 0; Entry & entry : history) entry.previous = std::exchange(bucketOf(entry.hash), position++);
}

} // namespace talus
