// What the timing of strategies needs: a clock, a measure of memory, and the choices that `.auto` has made.
#include "runtime/Journal.h"
#include "runtime/Runtime.h"
#include "runtime/Thread.h"

#include <array>
#include <bit>
#include <ctime>
#include <map>
#include <mutex>
#include <tuple>

namespace talus::runtime {
namespace {

/// The strategy, by its `code`, that was chosen at a line for one size of input and one set of candidates.
struct Choice {
  Site site = nullptr;
  int64_t inputs = 0;
  int64_t candidates = 0;
  int64_t code = 0;
};

/// Each thread keeps the choices that it used last, so that it seldom takes the lock.
Choice& recentChoice(Site site, int64_t inputs, int64_t candidates) {
  constexpr unsigned slotBits = 6;
  thread_local std::array<Choice, 1U << slotBits> recent;
  const uint64_t key = reinterpret_cast<uintptr_t>(site) + (31 * static_cast<uint64_t>(inputs)) + candidates;
  return recent[(key * 0x9E3779B97F4A7C15U) >> (64 - slotBits)];
}

struct Choices {
  std::mutex lock;
  /// By the site's text, of which inlining may leave several copies.
  std::map<std::tuple<std::string_view, int64_t, int64_t>, int64_t> codes;
};

Choices& choices() {
  static Choices all;
  return all;
}

std::string_view textOf(Site site) { return site ? site : ""; }

} // namespace

extern "C" {

void talus_now(double* seconds) {
  Journal& journal = currentThread().journal;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  *seconds = static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
  if (!journal.announce(CallKind::Clock)) return;
  journal.beginCall({"now", CallKind::Clock});
  *seconds = std::bit_cast<double>(journal.endCall(std::bit_cast<int64_t>(*seconds)));
}

void talus_start_measuring_memory() { startMeasuringMemory(); }
void talus_measured_peak_bytes(int64_t* bytes) { *bytes = measuredPeakBytes(); }
// These two hide values from the optimizer, which would otherwise drop the work that is being timed.
void talus_hide_int(const int64_t* number, int64_t* same) { *same = *number; }
void talus_keep_scalars(const Array<double>* /*scalars*/) {}

void talus_recall_choice(const int64_t* inputs, const int64_t* candidates, int64_t* code, bool* isKnown) {
  const Site site = currentThread().site;
  Choice& recent = recentChoice(site, *inputs, *candidates);
  *isKnown = recent.site == site && recent.inputs == *inputs && recent.candidates == *candidates;
  if (!*isKnown) {
    const std::lock_guard guard(choices().lock);
    const auto found = choices().codes.find({textOf(site), *inputs, *candidates});
    *isKnown = found != choices().codes.end();
    if (*isKnown) recent = {site, *inputs, *candidates, found->second};
  }
  *code = recent.code;
}

void talus_remember_choice(const int64_t* inputs, const int64_t* candidates, const int64_t* code, int64_t* kept) {
  const std::lock_guard guard(choices().lock);
  *kept = choices().codes.try_emplace({textOf(currentThread().site), *inputs, *candidates}, *code).first->second;
}
}

} // namespace talus::runtime
