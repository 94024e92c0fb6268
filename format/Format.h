// Lays source text out in Talus's one style, which docs/projects.md describes.
#pragma once

#include "support/Diagnostics.h"

#include <optional>

namespace talus {

/// The formatted text, or nothing if it reported a syntax error. `path` serves only for messages.
///
/// The result is parsed again, and an `InternalError` is thrown if its code or comments are not those of `text`.
std::optional<std::string> formatSource(std::string_view path, std::string_view text, Diagnostics& diagnostics);

} // namespace talus
