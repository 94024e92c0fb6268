#pragma once

#include "support/Location.h"

#include <unordered_map>

namespace talus {

/// Where in a TIL text each function, instruction, witness, global and nominal definition stood, by its address.
/// The entry for the module is the text's start.
using TextPositions = std::unordered_map<const void*, Location>;

} // namespace talus
