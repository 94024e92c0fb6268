#pragma once

#include "ir/Module.h"
#include "passes/lanes/LaneAnalysis.h"

namespace talus::lanes {

/// Copies `root`, and each instance that it calls and that changes, with lanes for the values that vary.
Function& writeWithLanes(Module& module, LaneAnalysis& analysis, Instance& root, unsigned width);

} // namespace talus::lanes
