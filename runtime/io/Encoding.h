#pragma once

#include <string>
#include <string_view>

namespace talus::runtime {

/// The text of a file in UTF-8, UTF-16 or a one-byte encoding, with `\n` line ends and no byte order mark. Typographic
/// and full-width characters become plain ones, and the spaces that only group digits become `groupingSpace`. Throws
/// `TableError` if the bytes are not text.
std::string decodeText(std::string_view bytes);

inline constexpr char groupingSpace = '\x1f';

} // namespace talus::runtime
