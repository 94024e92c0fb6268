// Whether the reverse sweep stores a value or makes it again. Every answer is right; they differ in cost.
#pragma once

#include "passes/autodiff/Activity.h"
#include "passes/autodiff/reverse/BodyFacts.h"
#include "support/FunctionRef.h"

namespace talus::autodiff {

class StoragePolicy {
public:
  /// The reverse sweep is handed the `given` parameters.
  StoragePolicy(const BodyFacts& facts, Values given) : facts(facts), given(std::move(given)) {}

  /// Whether the reverse sweep can have the whole array for less than the elements that it reads would cost.
  bool isAvailable(const Value* array) const;
  /// Whether to run the value's instruction again. `isAtHand` holds for what the sweep has already.
  bool recomputes(const Value* value, FunctionRef<bool(const Value*)> isAtHand) const;

private:
  /// What making one value again may still take.
  struct Allowance {
    int instructions;
    const Value* source = nullptr;
  };

  bool mustBeStored(const Value* value) const;
  bool isMadeInItsBlock(const Value* array) const;
  bool isCheap(const Value* value, const Block* home, FunctionRef<bool(const Value*)> isAtHand,
               Allowance& allowance) const;

  const BodyFacts& facts;
  Values given;
};

/// The step of a carried Int that grows by the same amount in each pass of a `for`, or null.
Value* inductionStep(const Inst& loop, const Value* carried, const BodyFacts& facts);

/// Whether the loop only adds terms to its active values, so that their adjoints are the same in each pass.
bool isSumOfTerms(const Inst& loop, const Activity& activity);
/// Whether the reverse of a `for` may take its passes in any order.
bool hasIndependentPasses(const Inst& loop, const Activity& activity, const BodyFacts& facts);

} // namespace talus::autodiff
