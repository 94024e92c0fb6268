// Changes to a draft's scalar code that gain nothing there, but make its form in lanes simpler.
#pragma once

#include "ir/Function.h"

namespace talus::vectorize {

/// After a check that a count of this pass equals one that all passes share, uses the shared one.
void shareCounts(const Inst& loop);

/// Copies a row that an inner loop reads again and again into an array of the pass's own, which will hold lanes.
void stageRows(Function& function, const Inst& loop);

/// Moves updates down past the reads that they do not affect, so that each kind stands together.
void sinkUpdates(Function& function, Block& block);

/// Reorders the inner loops whose additions to an array would overlap those of their last pass.
void spreadAdditions(Function& function, const Inst& loop);

/// Merges the checks of neighbouring subscripts in the block and its regions. They then fail with other numbers, so
/// this needs a `FaultSearch`.
void mergeChecks(Function& function, Block& block);

} // namespace talus::vectorize
