// Cuts a loop's body into phases. A parallel one runs for a group of iterations at once, and a serial one for each of
// them in turn. So what must keep its order holds back nothing else:
//
//   for i in x.indices {
//     let square = x[i] * x[i]               parallel
//     v = 0.9 * v + square                   serial
//     let term = log(v) + square / v         parallel
//     total += term                          serial, since the sum keeps its order
//   }
#pragma once

#include "passes/vectorize/Dependences.h"

#include <array>

namespace talus::vectorize {

/// Even phases are parallel.
inline constexpr unsigned phaseCount = 4;
inline bool isSerial(unsigned phase) { return phase % 2 == 1; }

/// The phase of each part of the body.
struct Schedule {
  /// Of each instruction in the body or in its branches, but not of the branches themselves.
  std::unordered_map<const Inst*, unsigned> ofInst;
  /// Of each result of a branch, and each serial carried value.
  std::unordered_map<const Value*, unsigned> ofValue;
  /// Why some of it is serial, in the words of a `Refusal`. Empty if none is.
  std::string obstacle;
  /// Whether phase 1 only keeps what it carries or replaces it, as a running maximum does. Such values seldom change.
  bool seldomChanges = false;
};

/// Whether `next` is a choice among values, of which one is the carried one.
bool mayKeep(const Value* next, const Value* carried, unsigned depth = 0);

/// It may make more of the dependences serial.
Schedule schedulePhases(const Inst& loop, std::vector<Dependence>& dependences, const Uses& uses);

/// A block with no terminator for each phase.
using Phases = std::array<Block*, phaseCount>;
/// Moves the body's instructions there. A branch that spans phases becomes one branch in each.
Phases cutIntoPhases(Function& function, const Inst& loop, const Schedule& schedule);

} // namespace talus::vectorize
