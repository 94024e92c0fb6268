// The lines of a table's text, and their cells.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace talus::runtime {

struct Line {
  /// Counted from 1, in the whole file.
  int64_t number;
  std::string_view text;
};

/// How a table of one column shows a missing cell, to tell it from an empty row.
inline constexpr std::string_view loneEmptyCell = "\"\"";

/// The lines after the first `skipLines`, less comments and rows with nothing in them but for a `loneEmptyCell`.
std::vector<Line> findLines(std::string_view text, int64_t skipLines);

/// `,`, `;`, `|` or a tab; or a space, which stands for any run of spaces and tabs.
char findDelimiter(std::span<const Line> lines);

/// Replaces `cells` with those of `line`, trimmed and unquoted, less the empty ones at its end.
void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

} // namespace talus::runtime
