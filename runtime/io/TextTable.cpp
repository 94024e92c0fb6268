// It decodes as the reader of numbers does, but cuts the text itself, as RFC 4180 says. In a cell of text, a `#` starts
// no comment, a quote may be doubled or stand for inches, a line may end, and typographic characters must stay.
#include "runtime/io/TextTable.h"

#include "runtime/io/Cell.h"
#include "runtime/io/NumberText.h"
#include "runtime/io/PlainText.h"
#include "runtime/io/Table.h"

#include <algorithm>
#include <map>
#include <span>

namespace talus::runtime {
namespace {

using std::to_string;

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view undecoded = "\uFFFD";

struct Row {
  /// Where it starts, counted from 1.
  int64_t line = 0;
  std::string_view text;
  std::vector<std::string> cells;
  /// Whether a quoted cell has no end, or goes on after it.
  bool hasBadQuote = false;

  /// The number of cells, less the empty ones at the end.
  size_t filled() const { return cells.rend() - std::find_if_not(cells.rbegin(), cells.rend(), isEmpty); }
  bool mayBeComment() const {
    return (text.find_first_of("#%!") == 0 && !startsWithErrorValue(text)) || text.starts_with("//");
  }
  /// `# a, b` is a comment even if it has the table's width. `#1,b` and `#,name` are then rows.
  bool isSurelyComment() const { return text.starts_with("# ") && !text.starts_with("# of "); }

  static bool isEmpty(const std::string& cell) { return cell.empty(); }
};

/// With `\n` line ends, and without the marks that start and end a file.
std::string withPlainLines(std::string_view text) {
  if (text.starts_with("\uFEFF")) text.remove_prefix(std::string_view("\uFEFF").size());
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  std::string plain;
  plain.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i)
    if (!text.substr(i).starts_with("\r\n")) plain += text[i] == '\r' ? '\n' : text[i];
  return plain;
}

std::string_view trimmed(std::string_view text) {
  for (size_t before = nowhere; text.size() < before;) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00A0", "\u200B", "\u3000", "\uFEFF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

/// A number with a typographic minus or full-width digits gets plain ones, or `Double(cell)` would take it for text.
std::string withPlainNumber(std::string_view cell) {
  if (std::ranges::all_of(cell, [](unsigned char byte) { return byte <= '~'; })) return std::string(cell);
  const std::string plain = plainText(cell);
  return parseDouble(plain) ? plain : std::string(cell);
}

/// Takes rows from the start of a text.
class RowReader {
public:
  RowReader(std::string_view text, int64_t line, char delimiter) : rest(text), line(line), delimiter(delimiter) {}

  /// Leaves out the rows that have nothing in them.
  std::vector<Row> read(size_t most = nowhere) {
    std::vector<Row> rows;
    while (!rest.empty() && rows.size() < most)
      if (Row row = takeRow(); row.filled() > 0 || row.hasBadQuote || row.text == "\"\"")
        rows.push_back(std::move(row));
    return rows;
  }

private:
  Row takeRow() {
    Row row{line, rest, {}};
    if (row.isSurelyComment()) {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    } else {
      do row.cells.push_back(takeCell(row));
      while (takeDelimiter());
    }
    row.text.remove_suffix(rest.size());
    line += std::ranges::count(row.text, '\n') + 1;
    if (!rest.empty()) rest.remove_prefix(1);
    return row;
  }

  bool isAtRowEnd() const { return rest.empty() || rest[0] == '\n'; }
  bool isAtCellEnd() const { return isAtRowEnd() || rest[0] == delimiter || (delimiter == ' ' && rest[0] == '\t'); }

  void skipBlanks() {
    while (rest.starts_with(' ') || (rest.starts_with('\t') && delimiter != '\t')) rest.remove_prefix(1);
  }

  bool takeDelimiter() {
    if (delimiter == ' ') skipBlanks();
    if (isAtRowEnd()) return false;
    if (delimiter != ' ') rest.remove_prefix(1);
    return true;
  }

  std::string_view takeUnquoted() {
    const std::string_view start = rest;
    while (!isAtCellEnd()) rest.remove_prefix(1);
    return trimmed(start.substr(0, start.size() - rest.size()));
  }

  std::string takeCell(Row& row) {
    skipBlanks();
    if (!rest.starts_with('"')) {
      const std::string_view cell = takeUnquoted();
      const bool isInSingleQuotes = cell.size() >= 2 && cell[0] == '\'' && cell.find('\'', 1) == cell.size() - 1;
      return withPlainNumber(isInSingleQuotes ? trimmed(cell.substr(1, cell.size() - 2)) : cell);
    }
    std::string cell;
    while (rest.starts_with('"')) {
      const size_t end = std::min(rest.find('"', 1), rest.size());
      row.hasBadQuote |= end == rest.size();
      cell += rest.substr(1, end - 1);
      rest.remove_prefix(std::min(end + 1, rest.size()));
      if (rest.starts_with('"')) cell += '"';
    }
    row.hasBadQuote |= !takeUnquoted().empty();
    return withPlainNumber(trimmed(cell));
  }

  std::string_view rest;
  int64_t line;
  char delimiter;
};

struct Width {
  size_t cells = 1;
  /// How many rows have that many.
  size_t rows = 0;
};

/// The commonest number of cells above 1, and of two such the earlier.
Width usualWidth(const std::vector<Row>& rows) {
  std::map<size_t, size_t> counts;
  Width usual;
  for (const Row& row : rows)
    if (const size_t cells = row.cells.size(); cells > 1 && !row.hasBadQuote && ++counts[cells] > usual.rows)
      usual = {cells, counts[cells]};
  return usual;
}

/// The one that cuts the most rows alike. A tie goes to the earlier, since `1,5;2,5` has decimal commas.
char guessDelimiter(std::string_view text) {
  constexpr size_t sampleSize = 200;
  char best = ' ';
  size_t mostAlike = 0;
  for (const char delimiter : std::string_view("\t;|,")) {
    std::vector<Row> rows = RowReader(text, 1, delimiter).read(sampleSize);
    std::erase_if(rows, [](const Row& row) { return row.mayBeComment() && row.cells.size() == 1; });
    const size_t cut = std::ranges::count_if(rows, [](const Row& row) { return row.cells.size() > 1; });
    const size_t alike = usualWidth(rows).rows;
    if (2 * cut < rows.size() || alike <= mostAlike) continue;
    best = delimiter;
    mostAlike = alike;
  }
  return best;
}

[[noreturn]] void fail(const Row& row, const std::string& cause) {
  throw TableError{"line " + to_string(row.line) + ": " + cause};
}

/// Whether the rows start with a header over numbers, which no row of data can stand above.
bool startWithHeader(std::span<const Row> rows) {
  return rows.size() >= 2 && rows[0].filled() > 1 && std::ranges::none_of(rows[0].cells, resemblesData) &&
         std::ranges::any_of(rows[1].cells, [](const std::string& cell) { return parseCell(cell).has_value(); });
}

/// Drops the comments and the titles. A title is a text alone in its line. A spreadsheet pads it with delimiters, and
/// then only a header below tells it from a row.
void keepTableRows(std::vector<Row>& rows, size_t width, char delimiter) {
  std::erase_if(rows, [&](const Row& row) {
    return row.cells.size() != width && !row.hasBadQuote && (row.mayBeComment() || row.filled() == 0);
  });
  if (width == 1 || delimiter == ' ') return;
  const auto isLoneText = [](const Row& row) {
    return row.filled() == 1 && !row.hasBadQuote && !parseCell(row.cells[0]);
  };
  auto first = std::ranges::find_if_not(rows, isLoneText);
  if (!startWithHeader({first, rows.end()}))
    first = std::find_if(rows.begin(), first, [](const Row& row) { return row.cells.size() > 1; });
  rows.erase(rows.begin(), first);
}

/// The number of columns. Rows may differ only by empty cells that lie beyond every row's last value.
size_t checkedWidth(const std::vector<Row>& rows, size_t usual) {
  size_t fewest = usual, mostFilled = 0;
  for (const Row& row : rows) {
    if (row.hasBadQuote) fail(row, "a cell that starts with a quote must end with one; write a quote inside it twice");
    fewest = std::min(fewest, row.cells.size());
    mostFilled = std::max(mostFilled, row.filled());
  }
  if (mostFilled <= fewest) return fewest;
  const auto odd = std::ranges::find_if(
      rows, [&](const Row& row) { return row.cells.size() < std::min(usual, mostFilled) || row.filled() > usual; });
  fail(*odd,
       "this row has " + to_string(odd->cells.size()) + " cells and others have " + to_string(usual) +
           "; quote a cell that holds the delimiter, or name that with 'separator:'" +
           (odd == rows.begin() ? "; if the line is a title, pass 'skipLines: " + to_string(odd->line) + "'" : ""));
}

} // namespace

TextTable parseTextTable(std::string_view bytes, char delimiter, int64_t skipLines) {
  if (isNpy(bytes)) throw TableError{"it is .npy, which 'readMatrix' reads"};
  const std::string whole = withPlainLines(tableText(bytes));
  std::string_view text = whole;
  int64_t line = 1;
  for (; line <= skipLines && !text.empty(); ++line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  // A spreadsheet's own declaration.
  if (constexpr size_t mark = 4; text.starts_with("sep=") && text.find('\n') == mark + 1) {
    if (!delimiter) delimiter = text[mark];
    text.remove_prefix(mark + 1);
  }
  if (!delimiter) delimiter = guessDelimiter(text);

  std::vector<Row> rows = RowReader(text, line, delimiter).read();
  const size_t usual = usualWidth(rows).cells;
  keepTableRows(rows, usual, delimiter);
  TextTable table{static_cast<int64_t>(checkedWidth(rows, usual)), {}};
  const bool mayHaveLostText = bytes.find(undecoded) == nowhere;
  for (Row& row : rows) {
    if (mayHaveLostText && row.text.find(undecoded) != nowhere) fail(row, "it is not UTF-8; save the file as UTF-8");
    std::move(row.cells.begin(), row.cells.begin() + table.columns, std::back_inserter(table.cells));
    row.cells = std::vector<std::string>();
  }
  return table;
}

} // namespace talus::runtime
