// The calls that left Talus in one run of some code, and what they gave.
#pragma once

#include "runtime/Abi.h"

#include <span>
#include <string_view>
#include <vector>

namespace talus::runtime {

/// The bits of a call's result.
using Words = std::span<const int64_t>;

/// Hashes `word` into `key`. Each step can be undone, so two different words never collide under one key.
int64_t mixKey(int64_t key, int64_t word);
/// Likewise, but without the last bits, which may differ from one sweep to the next.
int64_t mixReal(int64_t key, double real);

struct OutsideCall {
  std::string_view name;
  CallKind kind = CallKind::Query;
  /// A hash of the function, and of those arguments that are not floating-point numbers.
  int64_t key = 0;
  /// A hash of the other arguments. It tells calls apart only in a rule, which may make other calls than its function.
  int64_t reals = 0;
  /// So many words at the end of its result are addresses, which may differ each time that it is made.
  size_t addressCount = 0;

  bool mayChangeState() const { return kind == CallKind::Query || kind == CallKind::Action; }
  /// Whether its result is a new one each time, and no other function depends on its being called.
  bool isSample() const { return kind == CallKind::Draw || kind == CallKind::Clock; }
};

/// A run is a series of steps. A step is an outside call, or a whole call of a function that has a rule, with all the
/// outside calls in it, or the start of a `parallel_map` that has steps.
class Recording {
public:
  struct Entry {
    int64_t step;
    /// The call's key, with its lowest bit set for a sample. It is `sharesKey` for the start of a `parallel_map`.
    int64_t key;
    int64_t reals;
    /// Where its result ends in `words`.
    int64_t end;

    bool isSample() const { return (key & 1) != 0; }
    bool isOf(const OutsideCall& call) const { return key == keyOf(call); }
  };
  /// The result of such an entry is the number of steps in each share.
  static constexpr int64_t sharesKey = -2;

  void beginStep() { ++summary.stepCount; }
  /// Adds a call to the last step.
  void add(const OutsideCall& call, Words result);
  /// Tells that the last step may have changed the state outside.
  void noteChange() { summary.settledFrom = summary.stepCount; }
  /// Adds the steps of a `parallel_map`, in the order in which one thread would have taken them.
  void addShares(std::span<const Recording* const> shares);

  Words resultOf(size_t entry) const;
  /// The first entry of this step or a later one.
  size_t firstEntryFrom(int64_t step) const;

  /// As generated code holds it. A recording with no step is the empty array.
  Array<int64_t> pack() const;
  static Recording unpack(const Array<int64_t>& packed);

  struct Summary {
    int64_t stepCount = 0;
    /// The steps from here on saw the state that the run left behind.
    int64_t settledFrom = 0;
    /// The thread's count of changes when the run ended, or -1 if even then the state was not the run's own.
    int64_t changeCount = 0;
    int64_t drawCount = 0;
  };
  Summary summary;
  std::vector<Entry> entries;

private:
  static int64_t keyOf(const OutsideCall& call) { return (call.key & ~int64_t{1}) | (call.isSample() ? 1 : 0); }

  std::vector<int64_t> words;
};

} // namespace talus::runtime
