#include "runtime/Replay.h"

#include "runtime/Digest.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace talus::runtime {
namespace {

/// How many recorded calls a rule that has departed from them may leave out, and still be compared with the later ones.
constexpr size_t lookahead = 16;

constexpr std::string_view notInFirstRun = "the first run did not make it here";
constexpr std::string_view stateMayDiffer =
    "its result is not recorded, and other calls may have changed the state that it reads; set that state inside the "
    "function that has the rule, and inside the rule";
constexpr std::string_view pointerMayDangle =
    "it takes a pointer that the first run may have freed; make and free that outside the derivative, or inside the "
    "function that has the rule and inside the rule";
constexpr std::string_view tooLongToKeep = "it wrote other numbers than in the first run, which were too many to keep";

[[noreturn]] void refuse(Site site, std::string_view name, std::string_view reason) {
  stopAt(site, "a derivative runs this code again, and cannot repeat the call of '" + std::string(name) +
                   "': " + std::string(reason));
}

bool isSameCall(const Recording::Entry& entry, const OutsideCall& call) {
  return entry.isOf(call) && entry.reals == call.reals;
}

/// Equal but for the rounding of the arguments. The bits of an integer below 10⁹ are near no others.
bool isSameResult(Words first, Words second) {
  return std::ranges::equal(first, second, [](int64_t a, int64_t b) {
    const double x = std::bit_cast<double>(a);
    const double y = std::bit_cast<double>(b);
    return a == b || std::abs(x - y) < 1e-9 * std::min(std::abs(x), std::abs(y));
  });
}

/// Many formulas give 0 or 1 at the origin whatever their parameters are, and many functions give a status.
bool tellsOfState(Words result) {
  return std::ranges::any_of(result, [](int64_t word) {
    const double real = std::bit_cast<double>(word);
    return real != 0 && real != 1 && word != 1;
  });
}

Words withoutAddresses(Words result, const OutsideCall& call) {
  return result.first(result.size() - call.addressCount);
}

/// The calls have one key, and so arrays of the same sizes. Only a digest can be shorter.
bool isDigest(Words recorded, Words fresh, const OutsideCall& call) {
  return call.mayChangeState() && recorded.size() < fresh.size();
}

bool agrees(Words recorded, Words fresh, const OutsideCall& call) {
  if (isDigest(recorded, fresh, call)) return agrees(recorded, digestOf(fresh, call), call);
  return isSameResult(withoutAddresses(recorded, call), withoutAddresses(fresh, call));
}

} // namespace

void Replay::seek(int64_t position) {
  step = position;
  entry = recording->firstEntryFrom(position);
}

bool Replay::hasOwnState(int64_t changeCount) const {
  const Recording::Summary& summary = recording->summary;
  return summary.stepCount == 0 || (step >= summary.settledFrom && changeCount == summary.changeCount);
}

size_t Replay::takeStep() {
  const std::vector<Recording::Entry>& entries = recording->entries;
  auto isInStep = [&] { return entry < entries.size() && entries[entry].step == step; };
  // One thread may rerun the shares of a `parallel_map`, one after the other.
  for (; isInStep() && entries[entry].key == Recording::sharesKey; ++step) ++entry;
  const size_t first = entry;
  while (isInStep()) ++entry;
  ++step;
  return first;
}

void Replay::beginRule(int64_t changeCount) {
  rule = {};
  rule.hasOwnState = hasOwnState(changeCount);
  rule.nextSample = rule.nextCall = takeStep();
  rule.end = entry;
}

void Replay::endRule() {
  if (rule.isTrusted()) return;
  if (!rule.unrecorded.empty()) refuse(rule.unrecordedSite, rule.unrecorded, stateMayDiffer);
  hasDoubtfulRule = true;
}

std::optional<Words> Replay::beginCall(const OutsideCall& call, Place place, int64_t changeCount) {
  if (place == Place::Plain) return takePlain(call, changeCount);
  if (place == Place::Closure) {
    if (hasDoubtfulRule && call.kind != CallKind::Action && !call.isSample())
      refuse(currentThread().site, call.name, stateMayDiffer);
    return std::nullopt;
  }
  // Until the rule has made a call, which may seed a generator or write a file, these need not be made.
  if (rule.hasMadeCall) return std::nullopt;
  if (call.kind == CallKind::Read && isNextInRule(call)) return recording->resultOf(rule.nextCall++);
  if (!call.isSample()) return std::nullopt;
  std::optional<Words> sample = takeSample(call);
  const Recording::Summary& summary = recording->summary;
  if (!sample && call.kind == CallKind::Draw && (summary.drawCount > 0 || summary.settledFrom > 0))
    refuse(currentThread().site, call.name, notInFirstRun);
  return sample;
}

std::optional<Words> Replay::takePlain(const OutsideCall& call, int64_t changeCount) {
  const bool mayRun = call.kind == CallKind::Formula && hasOwnState(changeCount);
  for (size_t i = takeStep(); i < entry; ++i)
    if (recording->entries[i].isOf(call)) return recording->resultOf(i);
  if (!mayRun) refuse(currentThread().site, call.name, notInFirstRun);
  return std::nullopt;
}

std::optional<Words> Replay::takeSample(const OutsideCall& call) {
  for (size_t i = rule.nextSample; i < rule.end; ++i) {
    if (!recording->entries[i].isOf(call)) continue;
    rule.nextSample = i + 1;
    return recording->resultOf(i);
  }
  return std::nullopt;
}

/// Whether the rule has so far made just the calls of the first run, and this is the next of those.
bool Replay::isNextInRule(const OutsideCall& call) {
  while (rule.nextCall < rule.end && recording->entries[rule.nextCall].isSample()) ++rule.nextCall;
  return !rule.hasDeparted && rule.nextCall < rule.end && isSameCall(recording->entries[rule.nextCall], call);
}

Words Replay::endCallInRule(const OutsideCall& call, Words fresh) {
  if (call.isSample()) {
    std::optional<Words> sample = takeSample(call);
    if (sample && call.kind == CallKind::Draw && !isSameResult(*sample, fresh)) rule.isContradicted = true;
    if (sample || call.kind == CallKind::Clock) return sample.value_or(fresh);
  } else {
    rule.hasMadeCall = true;
    if (isNextInRule(call)) {
      Words recorded = recording->resultOf(rule.nextCall++);
      if (isDigest(recorded, fresh, call)) {
        if (!agrees(recorded, fresh, call)) refuse(currentThread().site, call.name, tooLongToKeep);
        recorded = fresh;
      }
      if (call.kind == CallKind::Action) return recorded;
      if (!agrees(recorded, fresh, call)) rule.isContradicted = true;
      rule.isConfirmed |= tellsOfState(withoutAddresses(recorded, call));
      return recorded;
    }
    rule.hasDeparted = true;
    if (call.kind == CallKind::Action) return fresh;
    findAgain(call, fresh);
  }
  if (rule.unrecorded.empty()) {
    rule.unrecorded = call.name;
    rule.unrecordedSite = currentThread().site;
  }
  return fresh;
}

// After a call of its own, such as `set(x + h)`, a rule may rightly get another result from `get()` than the first run
// did. So the recorded one cannot stand in for it, and the rule is only required to reach that result at some point.
void Replay::findAgain(const OutsideCall& call, Words fresh) {
  for (size_t i = rule.nextCall; i < std::min(rule.end, rule.nextCall + lookahead); ++i) {
    if (!isSameCall(recording->entries[i], call)) continue;
    rule.isInDispute = !agrees(recording->resultOf(i), fresh, call);
    if (rule.isInDispute) continue;
    rule.isConfirmed |= tellsOfState(withoutAddresses(fresh, call));
    rule.nextCall = i + 1;
    return;
  }
}

void Replay::checkPointers(const OutsideCall& call, int64_t changeCount) const {
  if (hasRecordedAddress && !hasOwnState(changeCount)) refuse(currentThread().site, call.name, pointerMayDangle);
}

std::vector<int64_t> Replay::shareBounds(int64_t count) const {
  const std::vector<Recording::Entry>& entries = recording->entries;
  std::vector<int64_t> bounds(count + 1, recording->summary.stepCount);
  if (entry == entries.size() || entries[entry].step != step || entries[entry].key != Recording::sharesKey)
    return bounds;
  const Words lengths = recording->resultOf(entry);
  if (std::ssize(lengths) != count) return bounds;
  bounds[0] = step + 1;
  for (int64_t i = 0; i < count; ++i) bounds[i + 1] = bounds[i] + lengths[i];
  return bounds;
}

} // namespace talus::runtime
