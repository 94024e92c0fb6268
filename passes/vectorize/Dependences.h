// Sorts the values that a loop carries by whether they keep its iterations from running side by side.
#pragma once

#include "passes/vectorize/Separation.h"

namespace talus::vectorize {

enum class Role : uint8_t {
  /// A sum, a least or a greatest value that may be taken in any order. Each lane keeps its own.
  Reduction,
  /// An array in which the iterations only add, or else keep to their own elements. All lanes work on it at once.
  Shared,
  /// Each iteration needs it from the one before.
  Serial,
};

struct Dependence {
  Role role = Role::Serial;
  /// What the body makes of it. Empty if it is serial.
  Values versions;
  /// Of a reduction that is no sum.
  std::optional<MathFunction> extreme;
  // Of a shared array.
  Separation separation;
  bool isRead = false;
  /// An iteration may read what it has changed itself.
  bool isReadBack = false;
};

/// One for each carried value. `uses` are those of the loop's body.
std::vector<Dependence> findDependences(const Inst& loop, const Uses& uses);

/// Thrown where a loop cannot run in lanes.
struct Refusal {
  /// Follows "this loop does not run in lanes: ".
  std::string reason;
};

/// " on line 7", or nothing if the instruction has no location.
std::string onLineOf(const Inst& inst);

} // namespace talus::vectorize
