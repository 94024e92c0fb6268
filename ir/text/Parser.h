#pragma once

#include "ir/Module.h"
#include "ir/text/TextPositions.h"
#include "support/Diagnostics.h"

namespace talus {

/// Reads TIL text and defines its nominal types. Null after a syntax error. The result is not yet verified.
std::unique_ptr<Module> parseModule(std::string_view text, std::string_view file, Diagnostics& diagnostics,
                                    TextPositions* positions = nullptr);

} // namespace talus
