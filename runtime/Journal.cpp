#include "runtime/Journal.h"

#include "runtime/Thread.h"

#include <algorithm>
#include <bit>

namespace talus::runtime {
namespace {

/// Hashes `word` into `key`. Each step can be undone, so two different words never collide under one key.
int64_t mixKey(int64_t key, int64_t word) {
  uint64_t mixed = (static_cast<uint64_t>(key) ^ static_cast<uint64_t>(word)) * 0x9E3779B97F4A7C15U;
  return static_cast<int64_t>(mixed ^ (mixed >> 29U));
}

Journal& journal() { return currentThread().journal; }

} // namespace

Array<int64_t> Journal::endRecording() {
  const std::vector<Entry>& entries = scopes.back().entries;
  Array<int64_t> recording = makeArray<int64_t>(2 * std::ssize(entries));
  for (const Entry& entry : entries) {
    recording[2 * entry.position] = entry.key;
    recording[2 * entry.position + 1] = entry.result;
  }
  scopes.pop_back();
  return recording;
}

void Journal::beginReplay(const Array<int64_t>& recording) {
  Scope& scope = scopes.emplace_back();
  scope.isReplay = true;
  for (int64_t i = 0; i < recording.count / 2; ++i)
    scope.entries.push_back({recording[2 * i], i, recording[2 * i + 1]});
  std::ranges::sort(scope.entries);
}

void Journal::seek(int64_t position) {
  Scope& scope = scopes.back();
  scope.start = position;
  if (scope.replayedCount != 0) scope.replayedByKey = {};
  scope.replayedCount = 0;
}

std::optional<int64_t> Journal::Scope::takeNext(int64_t key) {
  auto first = std::ranges::lower_bound(entries, Entry{key, start, INT64_MIN});
  if (first == entries.end() || first->key != key) return std::nullopt;
  int64_t& taken = replayedByKey[key];
  if (taken >= entries.end() - first || first[taken].key != key) return std::nullopt;
  ++replayedCount;
  return first[taken++].result;
}

std::optional<int64_t> Journal::replay(int64_t key) {
  std::optional<int64_t> result;
  size_t depth = scopes.size();
  while (!result && depth > 0)
    if (scopes[--depth].isReplay) result = scopes[depth].takeNext(key);
  if (!result && parent) {
    std::lock_guard lock(parent->mutex);
    result = parent->replay(mixKey(key, share));
  }
  // A recording that began inside this replay will be replayed in its turn, so it needs the result too.
  if (result) append(depth, key, *result);
  return result;
}

void Journal::record(int64_t key, int64_t result) {
  append(0, key, result);
  if (!parent) return;
  std::lock_guard lock(parent->mutex);
  parent->record(mixKey(key, share), result);
}

void Journal::append(size_t firstScope, int64_t key, int64_t result) {
  for (size_t i = firstScope; i < scopes.size(); ++i)
    if (!scopes[i].isReplay) scopes[i].entries.push_back({key, std::ssize(scopes[i].entries), result});
}

void Journal::joinShare(Journal& outer, int64_t index) {
  parent = outer.isOpen() ? &outer : nullptr;
  share = index;
}

void Journal::clear() {
  scopes.clear();
  parent = nullptr;
}

double repeatInReruns(int64_t key, double fresh) {
  if (std::optional<int64_t> first = journal().replay(key)) return std::bit_cast<double>(*first);
  journal().record(key, std::bit_cast<int64_t>(fresh));
  return fresh;
}

extern "C" {

void talus_begin_recording() { journal().beginRecording(); }
void talus_end_recording(Array<int64_t>* recording) { *recording = journal().endRecording(); }

void talus_begin_rerun(const Array<int64_t>* recording) {
  journal().beginReplay(*recording);
  addToMuteCount(1);
}

void talus_end_rerun() {
  journal().endReplay();
  addToMuteCount(-1);
}

void talus_is_rerunning(bool* result) { *result = isMuted(); }
void talus_journal_is_open(bool* result) { *result = journal().isOpen(); }
void talus_journal_position(int64_t* position) { *position = journal().position(); }
void talus_journal_seek(const int64_t* position) { journal().seek(*position); }
void talus_journal_mix(const int64_t* key, const int64_t* word, int64_t* mixed) { *mixed = mixKey(*key, *word); }
void talus_journal_record(const int64_t* key, const int64_t* result) { journal().record(*key, *result); }

void talus_journal_replay(const int64_t* key, bool* isFound, int64_t* result) {
  std::optional<int64_t> found = journal().replay(*key);
  *isFound = found.has_value();
  *result = found.value_or(0);
}

void talus_bits_of_double(const double* number, int64_t* bits) { *bits = std::bit_cast<int64_t>(*number); }
void talus_double_of_bits(const int64_t* bits, double* number) { *number = std::bit_cast<double>(*bits); }

} // extern "C"

} // namespace talus::runtime
