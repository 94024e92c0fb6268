#pragma once

#include "ir/text/TextPositions.h"
#include "ir/text/TokenReader.h"

namespace talus::text {

/// Reads `{ … }` as the body of `function`, whose parameters were called `parameterNames`.
void parseBody(TokenReader& reader, const Module& module, Function& function,
               const std::vector<const Token*>& parameterNames, TextPositions& positions);

} // namespace talus::text
