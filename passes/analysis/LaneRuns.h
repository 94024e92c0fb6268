// Finds accesses of lanes to neighbouring scalars, such as p[3k], p[3k + 1] and p[3k + 2], or the fields of a struct.
// Each lane can then move them at once.
#pragma once

#include "ir/Inst.h"

#include <unordered_map>

namespace talus {

/// Two or more `lane_extract`s, `lane_update`s or `lane_add`s, each one scalar further on than the one before.
struct LaneRun {
  std::vector<const Inst*> members;
  /// Where all of them can happen: at the earliest if they read, and at the latest if they write.
  const Inst* place;
};

/// The run of each instruction of the block that is in one.
std::unordered_map<const Inst*, LaneRun> findLaneRuns(const Block& block);

} // namespace talus
