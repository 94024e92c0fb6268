#include "runtime/io/Lines.h"

#include "runtime/io/Cell.h"
#include "runtime/io/PlainText.h"

#include <algorithm>

namespace talus::runtime {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr char blanks[] = {' ', '\t', groupingSpace, 0};
constexpr std::string_view delimiters = ";|\t, ";

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(blanks);
  return first == nowhere ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string_view unquoted(std::string_view cell) {
  const bool isQuoted = cell.size() >= 2 && cell.front() == cell.back() && (cell[0] == '"' || cell[0] == '\'');
  return isQuoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// The first place outside double quotes at which `matches` holds for the rest of the text.
template <class Predicate> size_t findUnquoted(std::string_view text, Predicate matches) {
  bool isInQuotes = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') isInQuotes = !isInQuotes;
    if (!isInQuotes && matches(text.substr(i))) return i;
  }
  return nowhere;
}

/// Whether the line starts as `####,4` does, with a number that was too wide for a spreadsheet's column.
bool startsWithOverflow(std::string_view line) {
  const size_t end = line.find_first_not_of('#');
  return end >= 3 && end != nowhere && line.find_first_of(",;\t") == end && resemblesData(line.substr(end + 1, 2));
}

std::string_view withoutComment(std::string_view line) {
  const std::string_view content = trimmed(line);
  if (content.starts_with('%') || content.starts_with('!') || content.starts_with("//")) return "";
  if (startsWithOverflow(content)) return line;
  const auto startsComment = [](std::string_view rest) { return rest[0] == '#' && !startsWithErrorValue(rest); };
  const size_t start = findUnquoted(line, startsComment);
  // Straight after a delimiter it is a cell, as in a spreadsheet's `####`.
  const bool isComment = start == 0 || (start != nowhere && (line[start - 1] == ' ' || line[start - 1] == '\t'));
  return isComment ? line.substr(0, start) : line;
}

bool isEmptyRow(std::string_view line) {
  return line != loneEmptyCell && trimmed(line).find_first_not_of(";|\t, \"") == nowhere;
}

/// The more of the lines that it cuts into numbers alone, the better a delimiter fits; then, the more numbers.
struct Fit {
  size_t rows = 0;
  size_t numbers = 0;
};

Fit measureFit(std::span<const Line> lines, char delimiter) {
  const auto isDelimiter = [&](std::string_view rest) { return rest[0] == delimiter; };
  const auto isNumber = [](std::string_view cell) { return parseCell(cell).has_value(); };
  Fit fit;
  std::vector<std::string_view> cells;
  for (const Line& line : lines) {
    splitCells(line.text, delimiter, cells);
    if (cells.empty() || (delimiter != ' ' && findUnquoted(line.text, isDelimiter) == nowhere)) continue;
    const auto numbers = std::ranges::count_if(cells, isNumber);
    fit.numbers += numbers;
    if (numbers + std::ranges::count(cells, "") == std::ssize(cells)) ++fit.rows;
  }
  return fit;
}

} // namespace

std::vector<Line> findLines(std::string_view text, int64_t skipLines) {
  std::vector<Line> lines;
  for (int64_t number = 1; !text.empty(); ++number) {
    const size_t length = std::min(text.find('\n'), text.size());
    const std::string_view line = withoutComment(text.substr(0, length));
    if (number > skipLines && !isEmptyRow(line)) lines.push_back({number, line});
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

char findDelimiter(std::span<const Line> lines) {
  // A spreadsheet's own declaration.
  if (!lines.empty() && lines[0].text.size() == 5 && lines[0].text.starts_with("sep=")) return lines[0].text[4];
  // Titles and headers are at the top, so the last lines tell most.
  constexpr size_t sampleSize = 200;
  const std::span<const Line> sample = lines.last(std::min(lines.size(), sampleSize));
  char best = ' ';
  Fit bestFit;
  for (const char delimiter : delimiters) {
    const Fit fit = measureFit(sample, delimiter);
    // A tie goes to the earlier: `1,5` is two numbers and `1\t\t3` lacks one, though spaces would read both.
    if (fit.rows > bestFit.rows || (bestFit.rows == 0 && fit.numbers > bestFit.numbers)) {
      best = delimiter;
      bestFit = fit;
    }
  }
  return best;
}

void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  const auto endsCell = [&](std::string_view rest) {
    return rest[0] == delimiter || (delimiter == ' ' && rest[0] == '\t');
  };
  cells.clear();
  while (!line.empty()) {
    const size_t length = std::min(findUnquoted(line, endsCell), line.size());
    const std::string_view cell = trimmed(line.substr(0, length));
    if (delimiter != ' ' || !cell.empty()) cells.push_back(unquoted(cell));
    line.remove_prefix(std::min(length + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

} // namespace talus::runtime
