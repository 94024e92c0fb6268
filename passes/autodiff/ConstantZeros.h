// A constant zero passes no derivative. With c = 0 in sqrt(c * x), the adjoint of the product is infinite, and its
// slope by x is c. That must give 0 and not NaN, so the two meet in a `scale [either_zero]`.
//
// The further test has a cost, so a product or a quotient gets it only if both of these hold:
//
//   - its factor or numerator may be zero whatever the inputs are, as c is, or c / x, or exp(c * x) - 1;
//   - the derivative that it is part of has an operation whose slope can be infinite.
#pragma once

#include "ir/Module.h"
#include "passes/autodiff/Activity.h"

#include <set>

namespace talus::autodiff {

/// What the callers of a function may pass to its derivative.
struct Surroundings {
  bool hasInfiniteSlopes = true;
  /// Whether an argument that counts as varied may be a constant in fact.
  bool passesConstants = true;
};

/// The surroundings of each function of the source.
class SurroundingsTable {
public:
  explicit SurroundingsTable(const Module& module);
  /// For a function that was made later, it assumes the worst.
  Surroundings of(const Function& function) const;

private:
  std::unordered_map<const Function*, Surroundings> table;
};

class ConstantZeros {
public:
  ConstantZeros(const Function& function, const Activity& activity, Surroundings surroundings);

  /// Whether a constant zero may keep the result of an arithmetic instruction from depending on this operand.
  bool mayCutOff(const Inst& inst, size_t operand) const { return cutOff.contains({&inst, operand}); }

private:
  std::set<std::pair<const Inst*, size_t>> cutOff;
};

} // namespace talus::autodiff
