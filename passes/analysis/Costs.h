// Estimates of running time, in cycles, by which to choose among loops, widths and registers.
#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus {

class Costs {
public:
  explicit Costs(unsigned vectorBits) : vectorBits(vectorBits) {}

  /// Of a whole loop, as scalar code around the best that is known for the loops in it.
  double ofLoop(const Inst& loop);
  /// Of a loop that `suitsLlvm`, if it runs as scalar code after all.
  double withoutLanes(const Inst& loop);
  double ofInst(const Inst& inst);
  double ofFunction(const Function& function);

  /// Counts this in place of the loop's own estimate.
  void setCost(const Inst& loop, double cycles) { knownCosts[&loop] = cycles; }
  void setTrips(const Inst& loop, double trips) { knownTrips[&loop] = trips; }
  /// Whether it, or a loop in it, spends much of its time waiting for results.
  bool waitsMuch(const Inst& loop);

private:
  /// Of one iteration, whose instructions take this much work.
  double ofPass(const Inst& loop, double work) const;
  double ofBlock(const Block& block);
  double ofPlainInst(const Inst& inst) const;
  /// `length` is that of its run.
  double ofLaneAccess(const Inst& inst, size_t length) const;
  double registersOf(Type type) const;
  double waitOf(const Inst& loop) const;

  unsigned vectorBits;
  /// The number of lanes, inside a loop over groups.
  unsigned groupSize = 0;
  std::unordered_map<const Inst*, double> knownCosts;
  std::unordered_map<const Inst*, double> knownTrips;
  std::unordered_map<const Function*, double> functionCosts;
};

/// How often a loop runs, if its bounds are constants.
std::optional<int64_t> constantTrips(const Inst& loop);
/// What is assumed for any other loop.
inline constexpr double usualTrips = 16;

/// Whether it is so simple and short that LLVM's own vectorizer serves as well: it only moves through arrays in step,
/// with a little arithmetic.
bool suitsLlvm(const Inst& loop);

/// The most lanes that a value in the instruction's regions has, or 0.
unsigned widestLanesIn(const Inst& inst);

/// Whether registers of 512 bits would pay in the function. The processor slows down while they are in use, for scalar
/// code too.
bool needsWidestRegisters(const Function& function);

} // namespace talus
