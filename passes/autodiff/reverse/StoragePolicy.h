// Whether the reverse sweep stores a value or makes it again. Every answer is right; they differ in cost.
#pragma once

#include "passes/autodiff/reverse/BodyFacts.h"
#include "support/FunctionRef.h"

namespace talus::autodiff {

class StoragePolicy {
public:
  /// The reverse sweep is handed the `given` parameters.
  StoragePolicy(const BodyFacts& facts, Values given) : facts(facts), given(std::move(given)) {}

  /// Whether the reverse sweep should use the array itself, and not stored copies of the elements that were read.
  bool isAvailable(const Value* array) const;
  /// Whether to run the value's instruction again. `isAtHand` holds for what the sweep has already.
  bool recomputes(const Value* value, FunctionRef<bool(const Value*)> isAtHand) const;

private:
  /// What making one value again may still take.
  struct Allowance {
    int instructions;
    /// The one stored number that it may be made from, once that is chosen.
    const Value* source = nullptr;
    /// It reads an array that would be stored for this alone.
    bool keepsArray = false;
  };

  bool mustBeStored(const Value* value) const;
  bool isMadeInItsBlock(const Value* array) const;
  bool isCheap(const Value* value, const Block* home, FunctionRef<bool(const Value*)> isAtHand,
               Allowance& allowance) const;

  const BodyFacts& facts;
  Values given;
};

} // namespace talus::autodiff
