#pragma once

#include "ir/text/Spelled.h"

namespace talus {

/// Rewrites an instruction as an earlier release spelled it, in TIL text or in a module file, into today's spelling.
/// It leaves today's as it is, so text needs no version. Nothing else knows what the old spellings meant.
void upgradeSpelling(SpelledOperation& spelled, Values& operands, Type result);

} // namespace talus
