// `readSparseMatrix`, and `writeMatrix` of a sparse matrix: NIST's Matrix Market format.
#include "runtime/io/Journaled.h"
#include "runtime/io/NumberText.h"
#include "runtime/io/PlainText.h"
#include "runtime/io/Table.h"
#include "runtime/sparse/Pattern.h"

#include <utility>

namespace talus::runtime {
namespace {

using std::to_string;

constexpr char spaces[] = {' ', '\t', groupingSpace, '\0'};

class MarketReader {
public:
  explicit MarketReader(std::string_view text) : rest(text) {}

  void read() {
    readBanner();
    readSizes();
    for (int64_t entry = 0; entry < promised; ++entry) {
      if (!nextLine()) fail("the file ends after " + to_string(entry) + " of its " + to_string(promised) + " entries");
      isArray ? readElement() : readEntry();
    }
    if (nextLine()) fail("there are more than the " + to_string(promised) + " entries that the line of sizes gives");
  }

  int64_t rows = 0;
  int64_t columns = 0;
  Integers entryRows;
  Integers entryColumns;
  std::vector<double> entries;

private:
  [[noreturn]] void fail(const std::string& cause) const { throw TableError{"line " + to_string(line) + ": " + cause}; }

  static std::string quoted(std::string_view word) {
    constexpr size_t longest = 40;
    return "'" + std::string(word.substr(0, longest)) + (word.size() > longest ? "...'" : "'");
  }

  /// Splits the next line that is not blank into `words`. Past the banner, `%` starts a comment.
  bool nextLine(bool skipsComments = true) {
    for (words.clear(); words.empty() && !rest.empty();) {
      std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(text.size() + 1, rest.size()));
      ++line;
      if (skipsComments) text = text.substr(0, text.find('%'));
      for (size_t start = 0; (start = text.find_first_not_of(spaces)) != std::string_view::npos;) {
        text.remove_prefix(start);
        text.remove_prefix(words.emplace_back(text.substr(0, text.find_first_of(spaces))).size());
      }
    }
    return !words.empty();
  }

  std::string lowercaseWord(size_t position) const {
    std::string word(position < words.size() ? words[position] : "");
    for (char& letter : word)
      if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    return word;
  }

  /// Which of the choices that word of the banner is.
  size_t choose(size_t position, std::initializer_list<std::string_view> choices, const std::string& expected) const {
    const auto* found = std::ranges::find(choices, lowercaseWord(position));
    if (found != choices.end()) return found - choices.begin();
    fail("expected " + expected + ", but found " + (position < words.size() ? quoted(words[position]) : "no more"));
  }

  void readBanner() {
    if (!nextLine(/*skipsComments=*/false)) throw TableError{"it is empty"};
    choose(0, {"%%matrixmarket", "%matrixmarket"}, "a first line like '%%MatrixMarket matrix coordinate real general'");
    choose(1, {"matrix"}, "'matrix'");
    isArray = choose(2, {"coordinate", "array"}, "'coordinate' or 'array'") == 1;
    hasValues = choose(3, {"pattern", "real", "double", "integer"}, "'real', 'integer' or 'pattern'") != 0;
    constexpr double mirrors[] = {0, 1, 1, -1};
    mirror = mirrors[choose(4, {"general", "symmetric", "hermitian", "skew-symmetric"},
                            "'general', 'symmetric' or 'skew-symmetric'")];
    if (isArray && !hasValues) fail("an 'array' cannot be a 'pattern'");
  }

  void requireWords(size_t count, const std::string& meaning) const {
    if (words.size() != count) fail("expected " + meaning + ", but found " + to_string(words.size()) + " words");
  }

  int64_t whole(size_t position, const std::string& meaning, int64_t least, int64_t most) const {
    const std::optional<int64_t> number = parseInt(words[position]);
    if (!number || *number < least || *number > most)
      fail(meaning + " must be a whole number from " + to_string(least) + " to " + to_string(most) + ", but is " +
           quoted(words[position]));
    return *number;
  }

  double lastNumber() const {
    // Fortran writes the exponent of a double with a D.
    std::string text(words.back());
    std::ranges::replace_if(text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    const std::optional<double> number = parseDouble(text);
    if (!number) fail(quoted(words.back()) + " is not a number");
    return *number;
  }

  void readSizes() {
    if (!nextLine()) fail("the file ends before its line of sizes");
    requireWords(isArray ? 2 : 3,
                 isArray ? "the counts of rows and columns" : "the counts of rows, columns and entries");
    rows = whole(0, "the count of rows", 0, INT32_MAX);
    columns = whole(1, "the count of columns", 0, INT32_MAX);
    if (mirror != 0 && rows != columns) fail("a symmetric matrix must be square");
    nextRow = firstRowOf(0);
    const int64_t triangle = rows * (rows + (mirror < 0 ? -1 : 1)) / 2;
    promised = !isArray ? whole(2, "the count of entries", 0, INT64_MAX) : mirror == 0 ? rows * columns : triangle;
  }

  /// An array lists its columns in turn, and of a symmetric matrix only the lower triangle.
  int64_t firstRowOf(int64_t column) const { return mirror == 0 ? 0 : mirror > 0 ? column : column + 1; }

  void readElement() {
    requireWords(1, "one number");
    if (const double value = lastNumber(); value != 0) add(nextRow, nextColumn, value);
    if (++nextRow == rows) nextRow = firstRowOf(++nextColumn);
  }

  void readEntry() {
    requireWords(hasValues ? 3 : 2, hasValues ? "a row, a column and a value" : "a row and a column");
    const int64_t row = whole(0, "the row", 1, rows) - 1;
    const int64_t column = whole(1, "the column", 1, columns) - 1;
    const double value = hasValues ? lastNumber() : 1;
    if (mirror < 0 && row == column && value != 0) fail("the diagonal of a skew-symmetric matrix must be zero");
    // Were both triangles listed, their mirror images would double them.
    if (mirror != 0 && row != column && std::exchange(isLower, row > column) == (row < column))
      fail("a symmetric matrix lists one triangle, but this entry is in the other; call the matrix 'general'");
    add(row, column, value);
  }

  void add(int64_t row, int64_t column, double value) {
    entryRows.push_back(row);
    entryColumns.push_back(column);
    entries.push_back(value);
    if (mirror == 0 || row == column) return;
    entryRows.push_back(column);
    entryColumns.push_back(row);
    entries.push_back(mirror * value);
  }

  std::string_view rest;
  int64_t line = 0;
  std::vector<std::string_view> words;
  bool isArray = false;
  bool hasValues = true;
  /// The factor from an entry to its mirror image, which is not listed; or 0.
  double mirror = 0;
  std::optional<bool> isLower;
  int64_t promised = 0;
  int64_t nextRow = 0;
  int64_t nextColumn = 0;
};

} // namespace

void talus_read_sparse_matrix(const String* name, int64_t* rows, int64_t* columns, Array<int64_t>* entryRows,
                              Array<int64_t>* entryColumns, Array<double>* entries) {
  const std::string path(view(*name));
  try {
    const std::string bytes = readFileOnce("readSparseMatrix", path);
    if (bytes.starts_with("\x1F\x8B")) throw TableError{"it is compressed; unpack it first"};
    const std::string text = bytes.empty() ? "" : decodedText(bytes);
    if (text.find('\0') != std::string::npos)
      throw TableError{"it is not text; if it is UTF-16, save it with a byte order mark, or as UTF-8"};
    MarketReader reader(text);
    reader.read();
    *rows = reader.rows;
    *columns = reader.columns;
    *entryRows = toArray(reader.entryRows);
    *entryColumns = toArray(reader.entryColumns);
    *entries = toArray(reader.entries);
  } catch (const TableError& error) {
    stopOnFile("read", path, error.cause);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

void talus_write_sparse_matrix(const Array<int64_t>* rowStarts, const Array<int64_t>* columnIndices,
                               const Array<double>* values, const int64_t* columns, const bool* isSingle,
                               const String* name) {
  const PatternView pattern(*rowStarts, *columnIndices);
  writeFileOnce("writeMatrix", std::string(view(*name)), *values, [&] {
    std::string text = "%%MatrixMarket matrix coordinate real general\n";
    text += to_string(pattern.rows()) + " " + to_string(*columns) + " " + to_string(values->count) + "\n";
    for (int64_t row = 0, place = 0; row < pattern.rows(); ++row)
      for (const int64_t column : pattern[row]) {
        const double value = (*values)[place++];
        text += to_string(row + 1) + " " + to_string(column + 1) + " ";
        text += (*isSingle ? describe(static_cast<float>(value)) : describe(value)) + "\n";
      }
    return text;
  });
}

} // namespace talus::runtime
