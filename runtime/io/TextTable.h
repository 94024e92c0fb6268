// Delimited text as cells of text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace talus::runtime {

struct TextTable {
  int64_t columns = 0;
  /// In row order.
  std::vector<std::string> cells;
};

/// Reads the rows after the first `skipLines` lines, headers too. A `delimiter` of 0 is found from the text, and a
/// space stands for any run of spaces and tabs. Throws a `TableError`.
TextTable parseTextTable(std::string_view bytes, char delimiter, int64_t skipLines);

} // namespace talus::runtime
