// Lets code that runs again see what its first run saw of C, files and the clock.
#pragma once

#include "runtime/Replay.h"

namespace talus::runtime {

/// A derivative may run code again, and `drand48()` must then give what it gave the first time. So the first run
/// records each outside call, and a rerun replays them in order, and repeats no effect. Replay.h says how rules differ.
///
/// Recordings and reruns nest. A recording takes the calls of the recordings inside it too, but nothing of a rerun
/// inside it: so what an operator adds to the recordings around it is its first run, however many sweeps it makes.
class Journal {
public:
  bool isOpen() const { return !scopes.empty(); }
  bool isRerunning() const { return replay() != nullptr; }

  void beginRecording();
  Recording endRecording();
  void beginRerun(std::shared_ptr<const Recording> recording);
  void endRerun();
  /// How far the innermost rerun has come. A checkpoint saves this, and returns to it with `seek`.
  int64_t position() const { return replay()->position(); }
  void seek(int64_t position) { scopes.back().replay->seek(position); }

  /// Between these, the first sweep is recorded and each other is a rerun of it.
  void beginSweeps() { firstSweeps.emplace_back(); }
  void endSweeps() { firstSweeps.pop_back(); }
  void beginSweep();
  void endSweep();

  void beginRule(Place place);
  void endRule();

  /// Comes before each outside call. If it gives true, the next two must stand around the call.
  bool announce(CallKind kind);
  /// Gives whether to make the call.
  bool beginCall(const OutsideCall& call);
  /// For a call that is to be made and takes a pointer: stops if what that points to may be gone.
  void checkPointers() const;
  /// Gives the result to use. `fresh` is ignored if the call was not made.
  Words endCall(Words fresh, size_t addressCount = 0);
  int64_t endCall(int64_t fresh) { return endCall(Words(&fresh, 1)).front(); }

  /// Whether the calls of a `parallel_map` must run in order, as in a rule they all belong to one step.
  bool needsOneThread() const;
  /// A journal for each call of a `parallel_map`, so that nothing depends on which thread makes it, or when.
  std::vector<Journal> split(int64_t count) const;
  void join(std::span<const Journal> parts);

private:
  struct Scope {
    /// How many rules were open when it began. Those are not its concern.
    int64_t outerRules = 0;
    Place place = Place::Plain;
    Recording recording;
    /// Set in a rerun, which records nothing.
    std::optional<Replay> replay;
  };

  /// The scopes that see a call start here: at the innermost rerun, or else at the outermost recording.
  size_t firstActive() const;
  std::span<Scope> active() { return std::span(scopes).subspan(firstActive()); }
  const Replay* replay() const;

  std::vector<Scope> scopes;
  std::vector<std::shared_ptr<const Recording>> firstSweeps;
  int64_t openRules = 0;
  /// How many calls, outside of rules, may have changed the state of C or of a file.
  int64_t changeCount = 0;
  /// The call that has begun, and its recorded result if it is left out.
  OutsideCall pending;
  std::optional<Words> replayed;
};

} // namespace talus::runtime
