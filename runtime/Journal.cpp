#include "runtime/Journal.h"

#include "runtime/Digest.h"
#include "runtime/Runtime.h"

#include <algorithm>

namespace talus::runtime {
namespace {

/// A long `@checkpoint` loop around a rule must not keep each array that C fills in it. A rerun makes a rule's calls
/// again, so once a recording is large, it keeps only enough of a long result to see that the new one is the same.
bool keepsOnlyDigest(const Recording& recording, const OutsideCall& call, Words result) {
  constexpr int64_t mostWords = int64_t{1} << 22;
  constexpr size_t longestKept = 16;
  return call.mayChangeState() && result.size() - call.addressCount > longestKept && !recording.entries.empty() &&
         recording.entries.back().end > mostWords;
}

} // namespace

size_t Journal::firstActive() const {
  size_t first = scopes.size();
  while (first > 0 && !scopes[--first].replay) {
  }
  return first;
}

const Replay* Journal::replay() const {
  if (scopes.empty()) return nullptr;
  const std::optional<Replay>& innermost = scopes[firstActive()].replay;
  return innermost ? &*innermost : nullptr;
}

void Journal::beginRecording() { scopes.emplace_back().outerRules = openRules; }

Recording Journal::endRecording() {
  Recording recording = std::move(scopes.back().recording);
  scopes.pop_back();
  recording.summary.changeCount = !replay() || replay()->hasOwnState(changeCount) ? changeCount : -1;
  return recording;
}

void Journal::beginRerun(std::shared_ptr<const Recording> recording) {
  beginRecording();
  scopes.back().replay.emplace(std::move(recording));
  addToMuteCount(1);
}

void Journal::endRerun() {
  scopes.pop_back();
  addToMuteCount(-1);
}

void Journal::beginSweep() { firstSweeps.back() ? beginRerun(firstSweeps.back()) : beginRecording(); }

void Journal::endSweep() {
  if (firstSweeps.back()) return endRerun();
  firstSweeps.back() = std::make_shared<Recording>(endRecording());
}

void Journal::beginRule(Place place) {
  for (Scope& scope : active()) {
    if (scope.outerRules != openRules) continue;
    scope.place = place;
    if (place == Place::Rule) scope.replay ? scope.replay->beginRule(changeCount) : scope.recording.beginStep();
  }
  ++openRules;
}

void Journal::endRule() {
  --openRules;
  for (Scope& scope : active()) {
    if (scope.outerRules != openRules) continue;
    if (scope.replay && scope.place == Place::Rule) scope.replay->endRule();
    scope.place = Place::Plain;
  }
}

bool Journal::announce(CallKind kind) {
  if (openRules == 0 && OutsideCall{{}, kind}.mayChangeState() && !isRerunning()) ++changeCount;
  return isOpen();
}

bool Journal::beginCall(const OutsideCall& call) {
  Scope& first = active().front();
  pending = call;
  replayed = first.replay ? first.replay->beginCall(call, first.place, changeCount) : std::nullopt;
  return !replayed;
}

void Journal::checkPointers() const {
  if (replay()) replay()->checkPointers(pending, changeCount);
}

Words Journal::endCall(Words fresh, size_t addressCount) {
  pending.addressCount = addressCount;
  Words result = replayed.value_or(fresh);
  for (Scope& scope : active()) {
    if (scope.replay) {
      if (replayed && addressCount != 0) scope.replay->noteRecordedAddress();
      if (!replayed && scope.place == Place::Rule) result = scope.replay->endCallInRule(pending, fresh);
    } else if (scope.place != Place::Closure) {
      if (scope.place == Place::Plain) scope.recording.beginStep();
      if (scope.place == Place::Plain && pending.mayChangeState()) scope.recording.noteChange();
      if (scope.place == Place::Rule && keepsOnlyDigest(scope.recording, pending, result))
        scope.recording.add(pending, digestOf(result, pending));
      else
        scope.recording.add(pending, result);
    }
  }
  return result;
}

bool Journal::needsOneThread() const {
  return std::ranges::count(std::span(scopes).subspan(firstActive()), Place::Rule, &Scope::place) > 0;
}

std::vector<Journal> Journal::split(int64_t count) const {
  std::vector<Journal> parts(count);
  const std::vector<int64_t> bounds = replay() ? replay()->shareBounds(count) : std::vector<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    Journal& part = parts[i];
    part.openRules = openRules;
    part.changeCount = changeCount;
    for (const Scope& scope : std::span(scopes).subspan(firstActive()))
      part.scopes.push_back({scope.outerRules, scope.place, {}, scope.replay});
    if (replay()) part.scopes.front().replay->seek(bounds[i]);
  }
  return parts;
}

void Journal::join(std::span<const Journal> parts) {
  const int64_t before = changeCount;
  for (const Journal& part : parts) changeCount += part.changeCount - before;
  const std::span<Scope> own = active();
  for (size_t depth = 0; depth < own.size(); ++depth) {
    if (std::optional<Replay>& rerun = own[depth].replay) {
      const std::vector<int64_t> bounds = rerun->shareBounds(std::ssize(parts));
      // A map that took no step is not the one whose shares come next in the recording.
      bool tookStep = false;
      for (size_t i = 0; i < parts.size(); ++i) {
        tookStep |= parts[i].position() != bounds[i];
        rerun->learnFrom(*parts[i].replay());
      }
      if (tookStep) rerun->seek(bounds.back());
    } else {
      std::vector<const Recording*> shares;
      for (const Journal& part : parts) shares.push_back(&part.scopes[depth].recording);
      own[depth].recording.addShares(shares);
    }
  }
}

} // namespace talus::runtime
