// What C functions gave in the first run of some code, so that a rerun takes the same path.
#pragma once

#include "runtime/Runtime.h"

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

namespace talus::runtime {

/// A reverse pass may run code again, and `drand48()` must then give what it gave the first time. So the first run
/// records the result of each call, and the rerun replays them. Recordings and replays nest.
///
/// Results are looked up by a key, a hash of the function and its arguments, and not by their position alone. A rerun
/// may therefore make further calls, as a hand-written derivative rule does, without taking another call's result.
class Journal {
public:
  bool isOpen() const { return !scopes.empty() || parent; }

  void beginRecording() { scopes.emplace_back(); }
  /// Gives the recording: two words for each call, its key and its result.
  Array<int64_t> endRecording();
  void beginReplay(const Array<int64_t>& recording);
  void endReplay() { scopes.pop_back(); }
  /// How many recorded calls the innermost replay has passed. A checkpoint saves this, and returns to it with `seek`.
  int64_t position() const { return scopes.back().start + scopes.back().replayedCount; }
  void seek(int64_t position);

  /// The result that the call had in the first run, if this is a rerun and it was made then.
  std::optional<int64_t> replay(int64_t key);
  void record(int64_t key, int64_t result);

  /// Passes this worker's calls on to `outer` too. `index`, the first of its share of a `parallel_map`, is mixed into
  /// their keys, so that a replay does not depend on which thread runs which share.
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
    /// In the order of the calls while recording; sorted by key and position in a replay.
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
