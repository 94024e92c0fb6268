#include "runtime/Recording.h"

#include "runtime/Runtime.h"

#include <algorithm>
#include <bit>

namespace talus::runtime {
namespace {

/// A long `@checkpoint` loop around a C function with a rule must not need memory for each pass. So past this many
/// entries such calls are left out, for as long as nothing has changed what they may depend on.
constexpr size_t mostFormulasIfSettled = size_t{1} << 18;

/// The start of a packed recording. The entries follow, and then the words.
struct Header {
  Recording::Summary summary;
  int64_t entryCount;
};

template <class T> int64_t wordsIn(std::span<T> items) { return items.size_bytes() / sizeof(int64_t); }

} // namespace

int64_t mixKey(int64_t key, int64_t word) {
  uint64_t mixed = (static_cast<uint64_t>(key) ^ static_cast<uint64_t>(word)) * 0x9E3779B97F4A7C15U;
  return static_cast<int64_t>(mixed ^ (mixed >> 29U));
}

int64_t mixReal(int64_t key, double real) {
  constexpr unsigned droppedBits = 12;
  // Rounds to the nearest, so that a round number and its neighbours on both sides stay together.
  return mixKey(key, static_cast<int64_t>((std::bit_cast<uint64_t>(real) + (1U << (droppedBits - 1))) >> droppedBits));
}

void Recording::add(const OutsideCall& call, Words result) {
  if (call.kind == CallKind::Formula && summary.settledFrom == 0 && entries.size() >= mostFormulasIfSettled) return;
  if (call.kind == CallKind::Draw) ++summary.drawCount;
  words.insert(words.end(), result.begin(), result.end());
  entries.push_back({summary.stepCount - 1, keyOf(call), call.reals, std::ssize(words)});
}

void Recording::addShares(std::span<const Recording* const> shares) {
  if (std::ranges::all_of(shares, [](const Recording* share) { return share->summary.stepCount == 0; })) return;
  for (const Recording* share : shares) words.push_back(share->summary.stepCount);
  entries.push_back({summary.stepCount++, sharesKey, 0, std::ssize(words)});
  for (const Recording* share : shares) {
    for (const Entry& entry : share->entries)
      entries.push_back({summary.stepCount + entry.step, entry.key, entry.reals, std::ssize(words) + entry.end});
    words.insert(words.end(), share->words.begin(), share->words.end());
    summary.stepCount += share->summary.stepCount;
    summary.drawCount += share->summary.drawCount;
  }
  // The shares ran at once, so a change in one may have come after any step of another.
  if (std::ranges::any_of(shares, [](const Recording* share) { return share->summary.settledFrom > 0; })) noteChange();
}

Words Recording::resultOf(size_t entry) const {
  return {words.begin() + (entry == 0 ? 0 : entries[entry - 1].end), words.begin() + entries[entry].end};
}

size_t Recording::firstEntryFrom(int64_t step) const {
  return std::ranges::lower_bound(entries, step, {}, &Entry::step) - entries.begin();
}

Array<int64_t> Recording::pack() const {
  if (summary.stepCount == 0) return {};
  const Header header{summary, std::ssize(entries)};
  const std::span head(&header, 1);
  Array<int64_t> packed = makeArray<int64_t>(wordsIn(head) + wordsIn(std::span(entries)) + std::ssize(words));
  auto* next = reinterpret_cast<std::byte*>(packed.data);
  for (auto part : {std::as_bytes(head), std::as_bytes(std::span(entries)), std::as_bytes(std::span(words))})
    next = std::ranges::copy(part, next).out;
  return packed;
}

Recording Recording::unpack(const Array<int64_t>& packed) {
  Recording recording;
  if (packed.count == 0) return recording;
  const int64_t* next = packed.data;
  auto fill = [&](auto items) {
    std::copy_n(reinterpret_cast<const std::byte*>(next), items.size_bytes(), std::as_writable_bytes(items).begin());
    next += wordsIn(items);
  };
  Header header{};
  fill(std::span(&header, 1));
  recording.summary = header.summary;
  recording.entries.resize(header.entryCount);
  fill(std::span(recording.entries));
  recording.words.assign(next, static_cast<const int64_t*>(packed.end()));
  return recording;
}

} // namespace talus::runtime
