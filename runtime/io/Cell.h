// The number in one cell of a table, however its digits are marked and grouped.
#pragma once

#include <optional>
#include <string_view>

namespace talus::runtime {

struct CellNumber {
  /// With the mark taken as the decimal one, if it is ambiguous.
  double value = 0;
  /// `.` or `,`, where the cell shows which is the decimal mark; else 0.
  char decimalMark = 0;
  /// Whether it surely has a `.` or `,` between groups of digits.
  bool isGrouped = false;
  /// The mark of a cell such as `1,234`, which may be of either kind; else 0.
  char ambiguousMark = 0;
  /// With the ambiguous mark taken as grouping.
  double groupedValue = 0;
};

/// Takes decimal commas, groups of three digits, and Fortran's exponents. A number too large for a `Double` is none.
std::optional<CellNumber> parseCell(std::string_view cell);

/// Whether the cell starts like a number or stands for a missing one, and so is no heading.
bool resemblesData(std::string_view cell);

/// Whether the text starts with one of a spreadsheet's error values, such as `#N/A`.
bool startsWithErrorValue(std::string_view text);

} // namespace talus::runtime
