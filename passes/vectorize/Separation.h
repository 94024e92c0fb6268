// Shows that iterations of a loop which run side by side never reach the same element of an array.
#pragma once

#include "passes/analysis/CarriedArrays.h"
#include "passes/analysis/Polynomial.h"
#include "passes/opt/Loops.h"

#include <limits>

namespace talus::vectorize {

/// Two subscripts both grow by `stride` from one iteration to the next, and within one iteration they differ by `low`
/// to `high`. Lanes stay apart if that difference is less than one stride, or at least a stride for each lane.
struct Distance {
  Polynomial stride;
  Polynomial low;
  Polynomial high;
  /// The subscripts differ by any multiple of `low`, so that only a large one will do.
  bool mustBeFar = false;

  bool operator==(const Distance&) const = default;
  Value* emitTest(Builder& builder, unsigned width) const;
};

/// What must hold for the lanes to stay apart.
struct Separation {
  int64_t mostLanes = std::numeric_limits<int64_t>::max();
  /// Those that are known only at run time.
  std::vector<Distance> distances;

  void add(const Separation& other);
};

/// Nothing if some element that one iteration changes may be reached by a near one, other than to add to it.
std::optional<Separation> separate(const Inst& loop, const LoopInterior& interior,
                                   const std::vector<ElementAccess>& accesses);

} // namespace talus::vectorize
