// What C functions gave in the first run of some code, so that a rerun takes the same path.
#pragma once

#include "runtime/Runtime.h"

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

namespace talus::runtime {

/// A stack of recordings and replays. A call is known by a key, made of its function and arguments, and a replay gives
/// the results of each key in their order. So a rerun may make calls that the first run did not, as a rule does.
class Journal {
public:
  bool isOpen() const { return !scopes.empty() || parent; }

  void beginRecording() { scopes.emplace_back(); }
  /// A key and a result for each call.
  Array<int64_t> endRecording();
  void beginReplay(const Array<int64_t>& recording);
  void endReplay() { scopes.pop_back(); }
  /// How many calls of the recording lie behind the innermost replay.
  int64_t position() const { return scopes.back().start + scopes.back().replayedCount; }
  void seek(int64_t position);

  /// The result that the call had in the first run, if this is a rerun and it was made then.
  std::optional<int64_t> replay(int64_t key);
  void record(int64_t key, int64_t result);

  /// Makes a worker's calls part of its parent's journal, with keys that tell one share of the work from another.
  void joinShare(Journal& outer, int64_t index);
  void clear();

private:
  struct Entry {
    int64_t key;
    int64_t position;
    int64_t result;
    auto operator<=>(const Entry&) const = default;
  };

  struct Scope {
    bool isReplay = false;
    /// Sorted, in a replay.
    std::vector<Entry> entries;
    int64_t start = 0;
    int64_t replayedCount = 0;
    std::unordered_map<int64_t, int64_t> replayedByKey;

    std::optional<int64_t> takeNext(int64_t key);
  };

  void append(size_t firstScope, int64_t key, int64_t result);

  std::vector<Scope> scopes;
  Journal* parent = nullptr;
  int64_t share = 0;
  /// Held by a worker while it uses this journal as its parent's.
  std::mutex mutex;
};

/// For the runtime's own results that vary: `fresh` in a first run, and what that gave in a rerun.
double repeatInReruns(int64_t key, double fresh);

} // namespace talus::runtime
