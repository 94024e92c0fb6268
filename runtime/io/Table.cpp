// Delimited text. Whatever could be data is read or refused; only titles and headers above it are passed over.
#include "runtime/io/Table.h"

#include "runtime/io/Cell.h"
#include "runtime/io/Lines.h"
#include "runtime/io/NumberText.h"
#include "runtime/io/PlainText.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <map>
#include <memory>

namespace talus::runtime {
namespace {

using std::to_string;

constexpr const char* cellsAdvice = "; 'readCells' reads a table with text or missing cells";

std::string quoted(std::string_view cell) {
  constexpr size_t longest = 40;
  std::string text = "'" + std::string(cell.substr(0, longest)) + (cell.size() > longest ? "...'" : "'");
  std::ranges::replace(text, groupingSpace, ' ');
  return text;
}

/// What the cells of a table show of one mark, `.` or `,`.
struct MarkUse {
  bool isDecimal = false;
  bool isGrouping = false;
};

class DelimitedReader {
public:
  explicit DelimitedReader(std::vector<Line> found) : lines(std::move(found)), delimiter(findDelimiter(lines)) {}

  Table read() {
    findWidth();
    if (width > 1) std::erase_if(lines, [](const Line& line) { return line.text == loneEmptyCell; });
    const size_t first = findFirstRow();
    rows = std::span(lines).subspan(first);
    if (rows.empty() || width == 0)
      throw TableError{std::string("it has no rows of numbers") + (lines.empty() ? "" : cellsAdvice)};
    findIndent();
    forEachNumber([&](const CellNumber& number, size_t, size_t) { noteMarks(number); });
    if (first > 0 && !lines[first - 1].text.starts_with("sep=")) checkAgainstHeader(lines[first - 1]);
    if (delimiter == ',') checkAgainstSpaces();

    Table table{std::ssize(rows), static_cast<int64_t>(width - indent), {}};
    table.elements.reserve(table.rows * table.columns);
    forEachNumber([&](const CellNumber& number, size_t row, size_t column) {
      table.elements.push_back(number.ambiguousMark ? resolve(number, row, column) : number.value);
    });
    return table;
  }

private:
  void split(const Line& line) { splitCells(line.text, delimiter, cells); }
  bool hasDataCell() const { return std::ranges::any_of(cells, resemblesData); }
  bool hasOnlyNumbers(size_t from = 0) const {
    const auto isNumber = [](std::string_view cell) { return cell.empty() || parseCell(cell); };
    return std::ranges::all_of(std::span(cells).subspan(from), isNumber);
  }

  /// Takes the commonest number of cells as the table's width, so that an error names the row that differs.
  void findWidth() {
    std::map<size_t, size_t> counts;
    size_t most = 0;
    for (const Line& line : lines) {
      split(line);
      if (!hasDataCell()) continue;
      const size_t count = ++counts[cells.size()];
      if (count < most || (count == most && cells.size() < width)) continue;
      most = count;
      width = cells.size();
    }
  }

  /// A line with digits among its words is a title if a header follows it, or if it cannot be a damaged row: it has
  /// another width, starts with a word, and is not a word and then numbers under a header.
  size_t findFirstRow() {
    size_t first = 0;
    bool isUnderHeader = false;
    for (size_t i = 0; i < lines.size(); ++i) {
      split(lines[i]);
      if (cells.empty()) continue;
      if (hasOnlyNumbers()) break;
      const bool mayBeRow = cells.size() == width || resemblesData(cells[0]) || (isUnderHeader && hasOnlyNumbers(1));
      const bool isPlainlyTitle = !mayBeRow && first == i;
      if (hasDataCell() && !isPlainlyTitle) continue;
      first = i + 1;
      isUnderHeader = cells.size() == width;
    }
    return first;
  }

  /// Counts the columns on the left that are empty in every row.
  void findIndent() {
    indent = width;
    for (size_t row = 0; row < rows.size() && indent > 0; ++row) {
      split(rows[row]);
      if (cells.empty()) continue;
      const auto filled = std::ranges::find_if_not(cells, &std::string_view::empty);
      indent = std::min(indent, static_cast<size_t>(filled - cells.begin()));
    }
  }

  [[noreturn]] void fail(size_t row, size_t column, const std::string& cause) const {
    throw TableError{"line " + to_string(rows[row].number) + " (row " + to_string(row + 1) + "), column " +
                     to_string(column + 1) + ": " + cause};
  }

  std::string skipAdvice(size_t row) const {
    return row > 0 ? "" : "; if this line is not data, pass 'skipLines: " + to_string(rows[0].number) + "'";
  }

  /// Whether the row may be a header that holds numbers: it is the first, under no other, and numbers alone follow it.
  bool mayBeHeader(size_t row) {
    if (row > 0) return false;
    if (rows.size() < lines.size()) {
      split(lines[lines.size() - rows.size() - 1]);
      if (cells.size() == width) return false;
    }
    return std::ranges::all_of(rows.subspan(1), [&](const Line& line) {
      split(line);
      return hasOnlyNumbers();
    });
  }

  [[noreturn]] void failOnCell(size_t row, size_t column) {
    if (cells[column].empty())
      fail(row, column, std::string("the cell is missing; write 'nan' if that is meant") + cellsAdvice);
    const std::string cause = quoted(cells[column]) + " is not a number";
    fail(row, column, cause + (mayBeHeader(row) ? skipAdvice(row) : "") + cellsAdvice);
  }

  template <class Visit> void forEachNumber(Visit visit) {
    for (size_t row = 0; row < rows.size(); ++row) {
      split(rows[row]);
      for (size_t column = indent; column < std::min(cells.size(), width); ++column) {
        const std::optional<CellNumber> number = cells[column].empty() ? std::nullopt : parseCell(cells[column]);
        if (!number) failOnCell(row, column);
        visit(*number, row, column);
      }
      if (cells.size() == width) continue;
      fail(row, std::min(cells.size(), width),
           std::string(cells.size() < width ? "a cell is missing" : "there is an extra cell") + ": this row has " +
               to_string(cells.size()) + " and the others have " + to_string(width) +
               (cells.size() < width && rows[row].text.ends_with(delimiter) ? cellsAdvice : skipAdvice(row)));
    }
  }

  MarkUse& useOf(char mark) { return mark == '.' ? point : comma; }
  MarkUse& useOfOther(char mark) { return mark == '.' ? comma : point; }

  void noteMarks(const CellNumber& number) {
    if (number.decimalMark) useOf(number.decimalMark).isDecimal = true;
    if (number.isGrouped) useOfOther(number.decimalMark).isGrouping = true;
    hasMarks = hasMarks || number.decimalMark || number.ambiguousMark;
  }

  /// Decides between the two readings of `1,234` by the rest of the table, or else by the delimiter's custom.
  double resolve(const CellNumber& number, size_t row, size_t column) {
    const MarkUse use = useOf(number.ambiguousMark);
    if (use.isGrouping && !use.isDecimal) return number.groupedValue;
    const bool isCustomary = (number.ambiguousMark == ',') == (delimiter == ';');
    if (!useOfOther(number.ambiguousMark).isDecimal && (use.isDecimal || isCustomary)) return number.value;
    fail(row, column,
         quoted(cells[column]) + " is ambiguous: it may be " + describe(number.value) + " or " +
             describe(number.groupedValue) + "; save the table with one decimal mark and no grouping of digits");
  }

  void checkAgainstHeader(const Line& header) {
    split(header);
    if (delimiter != ' ' && cells.size() > width && rows[0].text.ends_with(delimiter))
      fail(0, width, "the cells under " + quoted(cells[width]) + " are missing");
    // Commas that are really decimal marks, or that group digits, give more columns than the header names.
    const bool mayBeOneColumn = width == 2 && !hasMarks;
    // A spreadsheet pads a title with commas to the width of the table.
    const bool spansRows = cells.size() >= width || header.text.ends_with(delimiter);
    if (delimiter != ',' || spansRows || (cells.size() == 1 && !mayBeOneColumn)) return;
    fail(0, cells.size(),
         "the rows have " + to_string(width) + " cells but the header names " + to_string(cells.size()) +
             ", so the commas are ambiguous; use decimal points, or pass 'skipLines: " + to_string(header.number) +
             "' if the line above is a title");
  }

  /// `1,5 200,5` is 1, 5200 and 5 between commas, but 1.5 and 200.5 between spaces.
  void checkAgainstSpaces() {
    const auto hasSpace = [](std::string_view cell) { return cell.find(' ') != std::string_view::npos; };
    for (const Line& row : rows) {
      split(row);
      if (std::ranges::none_of(cells, hasSpace)) return;
      splitCells(row.text, ' ', cells);
      if (!hasOnlyNumbers()) return;
    }
    split(rows[0]);
    fail(0, std::ranges::find_if(cells, hasSpace) - cells.begin(),
         quoted(rows[0].text) +
             " is ambiguous: commas or spaces may part its cells; use semicolons, or decimal points");
  }

  std::vector<Line> lines;
  std::span<const Line> rows;
  char delimiter;
  size_t width = 0;
  size_t indent = 0;
  MarkUse point;
  MarkUse comma;
  bool hasMarks = false;
  /// Of the line that was split last.
  std::vector<std::string_view> cells;
};

/// ICU follows a byte order mark, and without one reads UTF-8. A byte that is not valid there, such as a letter of a
/// one-byte encoding, becomes U+FFFD. Numbers and delimiters are ASCII in all of those, so only headers are affected.
std::string inUtf8(std::string_view bytes) {
  static_assert(U_CHARSET_IS_UTF8, "ICU's default encoding must not depend on the locale");
  constexpr size_t longest = INT32_MAX;
  if (bytes.size() > longest) throw TableError{"it is text of over 2 GiB; save the table as .npy"};
  const auto size = static_cast<int32_t>(bytes.size());
  const auto room = static_cast<int32_t>(std::min(3 * bytes.size(), longest));
  const auto text = std::make_unique_for_overwrite<char[]>(room);
  UErrorCode status = U_ZERO_ERROR;
  const int32_t length = ucnv_convert("UTF-8", ucnv_detectUnicodeSignature(bytes.data(), size, nullptr, &status),
                                      text.get(), room, bytes.data(), size, &status);
  if (U_FAILURE(status)) throw TableError{std::string("it cannot be decoded: ") + u_errorName(status)};
  return {text.get(), static_cast<size_t>(length)};
}

} // namespace

std::string decodedText(std::string_view bytes) { return plainText(inUtf8(bytes)); }

std::string tableText(std::string_view bytes) {
  if (bytes.empty()) return "";
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    throw TableError{"it is a spreadsheet or an archive; save the table as CSV or .npy"};
  if (bytes.starts_with("\x1F\x8B")) throw TableError{"it is compressed; unpack it first"};
  std::string text = inUtf8(bytes);
  if (text.find('\0') != std::string::npos)
    throw TableError{"it is neither text nor .npy; if it is UTF-16, save it with a byte order mark, or as UTF-8"};
  return text;
}

Table parseTable(std::string_view bytes, int64_t skipLines) {
  if (isNpy(bytes)) return parseNpy(bytes);
  const std::string text = plainText(tableText(bytes));
  return DelimitedReader(findLines(text, skipLines)).read();
}

std::string formatDelimited(const TableView& table, char delimiter) {
  std::string text;
  int64_t written = 0;
  for (const double element : table.elements) {
    text += table.isSingle ? describe(static_cast<float>(element)) : describe(element);
    text += ++written % table.columns == 0 ? '\n' : delimiter;
  }
  return text;
}

} // namespace talus::runtime
