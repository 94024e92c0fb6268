// The characters that word processors and spreadsheets put in place of a number's plain ones.
#pragma once

#include <string>
#include <string_view>

namespace talus::runtime {

/// The same UTF-8 text with `\n` line ends and no byte order mark. Typographic and full-width characters become plain
/// ones, and the spaces that only group digits become `groupingSpace`.
std::string plainText(std::string_view text);

inline constexpr char groupingSpace = '\x1f';

} // namespace talus::runtime
