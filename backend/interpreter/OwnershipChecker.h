#pragma once

#include "backend/interpreter/Code.h"

namespace talus::interpret {

/// Follows one call, and throws a `Fault` unless each owned value is consumed exactly once, and nothing is used after
/// its owner has been consumed.
class OwnershipChecker {
public:
  explicit OwnershipChecker(const Code& code);

  /// For the arguments of a block other than the function's entry.
  void enter(const StepBlock& block);
  /// Before the step runs. Defines its results too, unless they come from regions.
  void check(const Step& step);
  /// Once the region of `owner` has ended in `exit`, for the last time.
  void finish(const Step& owner, const Step* exit);
  /// After the check of its terminator.
  void leave(const StepBlock& block) const;

private:
  enum class State : uint8_t { Untracked, Owned, Borrowed, Consumed };

  struct Holding {
    State state = State::Untracked;
    /// The owner, and a serial number for its definition, since a loop defines one register many times. The number is 0
    /// for a value whose owner outlives the call.
    Register owner = 0;
    uint64_t life = 0;
  };

  bool isTracked(Register value) const { return !code.values[value]->type.isTrivial(); }
  void own(Register value);
  void lend(Register value, std::optional<Register> lender);
  void requireAlive(const Step& step, size_t operand) const;

  const Code& code;
  std::vector<Holding> holdings;
  uint64_t lastLife = 0;
};

} // namespace talus::interpret
