// Takes a rerun through the recording of the first run, and stops the program where the two cannot be made to agree.
#pragma once

#include "runtime/Recording.h"

#include <memory>
#include <optional>
#include <string>

namespace talus::runtime {

/// Where a call stands, by the outermost rule around it.
enum class Place : uint8_t {
  /// In no rule. Each run makes the same calls here, so a rerun leaves them out and takes their recorded results.
  Plain,
  /// In a function that has a rule, or in the rule's code. One run may take the function and the next its rule, which
  /// makes other calls. So a rerun makes them, and takes the recorded result wherever there is one.
  Rule,
  /// In a rule's closure, which gets other tangents each time. Its calls are always made, and never recorded.
  Closure,
};

class Replay {
public:
  explicit Replay(std::shared_ptr<const Recording> recording) : recording(std::move(recording)) {}

  int64_t position() const { return step; }
  void seek(int64_t position);
  /// Whether the state outside is what the first run had at this point, given the thread's count of changes.
  bool hasOwnState(int64_t changeCount) const;

  void beginRule(int64_t changeCount);
  void endRule();

  /// The recorded result, if the call is to be left out.
  std::optional<Words> beginCall(const OutsideCall& call, Place place, int64_t changeCount);
  /// The result to use for a call that was made in a rule and gave `fresh`.
  Words endCallInRule(const OutsideCall& call, Words fresh);

  /// A call that is left out has given an address. The first run may have freed what lies there.
  void noteRecordedAddress() { hasRecordedAddress = true; }
  void checkPointers(const OutsideCall& call, int64_t changeCount) const;

  /// Where each of the `count` shares of a `parallel_map` starts, and then where the last ends. If the first run had no
  /// such steps here, they all lie past its end.
  std::vector<int64_t> shareBounds(int64_t count) const;
  /// Takes over what the replay of one share has found out.
  void learnFrom(const Replay& share) { hasDoubtfulRule |= share.hasDoubtfulRule; }

private:
  /// What is known of the rule that is running.
  struct Rule {
    /// Its entries end here. The samples and the other calls are each taken in their own order.
    size_t end = 0;
    size_t nextSample = 0;
    size_t nextCall = 0;
    bool hasOwnState = false;
    bool hasMadeCall = false;
    /// It has made a call that the first run did not make at that point.
    bool hasDeparted = false;
    /// A call gave its recorded result again, which shows that the state it depends on is the same.
    bool isConfirmed = false;
    /// A call gave another result than the recorded one: before departing, or since then and not yet the right one.
    bool isContradicted = false;
    bool isInDispute = false;
    /// The first call whose result is used and is not a recorded one.
    std::string unrecorded;
    Site unrecordedSite = nullptr;

    bool isTrusted() const { return !isContradicted && !isInDispute && (hasOwnState || isConfirmed); }
  };

  std::optional<Words> takePlain(const OutsideCall& call, int64_t changeCount);
  std::optional<Words> takeSample(const OutsideCall& call);
  bool isNextInRule(const OutsideCall& call);
  void findAgain(const OutsideCall& call, Words fresh);
  /// Moves past the next step, and gives the first of its entries. They end at `entry`.
  size_t takeStep();

  std::shared_ptr<const Recording> recording;
  int64_t step = 0;
  /// The first entry of `step` or of a later one.
  size_t entry = 0;
  Rule rule;
  /// Some rule has run in a state that may not be the first run's, and so its closure would too.
  bool hasDoubtfulRule = false;
  bool hasRecordedAddress = false;
};

} // namespace talus::runtime
