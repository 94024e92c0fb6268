#include "runtime/io/Table.h"

#include "runtime/io/NumberText.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace talus::runtime {
namespace {

using Numbers = std::vector<double>;

Numbers numbersOf(std::string_view text, int64_t skipLines = 0) { return parseTable(text, skipLines).elements; }

std::string refusalOf(std::string_view text) {
  try {
    parseTable(text, 0);
  } catch (const TableError& error) {
    return error.cause;
  }
  return "accepted";
}

#define EXPECT_REFUSED(text, words) EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusalOf(text))

/// One way to save a table, drawn at random.
class Saver {
public:
  explicit Saver(unsigned seed) : random(seed) {}

  std::string save(const Table& table) {
    const std::string delimiter = pick({",", ", ", ";", "\t", " ", "   "});
    const bool hasDecimalCommas = delimiter[0] != ',' && flip();
    const std::string quote = pick({"", "\""});
    const std::string newline = pick({"\n", "\r\n", "\r"});
    const char exponent = pick({"e", "E", "D"})[0];
    std::string text = flip() ? "Results of run 3, 2024" + newline + newline : "";
    const bool hasHeader = !text.empty() || flip();
    for (int64_t j = 0; hasHeader && j < table.columns; ++j)
      text += quote + "x" + std::to_string(j) + quote + (j + 1 < table.columns ? delimiter : newline);
    for (int64_t i = 0; i < std::ssize(table.elements); ++i) {
      std::string cell = describe(table.elements[i]);
      std::ranges::replace(cell, 'e', exponent);
      if (hasDecimalCommas) std::ranges::replace(cell, '.', ',');
      text += quote + cell + quote;
      if ((i + 1) % table.columns != 0)
        text += delimiter;
      else
        text += newline + pick({"", "", newline, "# a note, 1 2 3" + newline, delimiter + delimiter + newline});
    }
    return encode(text);
  }

private:
  bool flip() { return random() % 2 == 0; }
  std::string pick(const std::vector<std::string>& choices) { return choices[random() % choices.size()]; }

  std::string encode(const std::string& text) {
    const std::string mark = pick({"", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"});
    if (mark.size() != 2) return mark + text;
    std::string bytes = mark;
    for (const char c : text) bytes += mark[0] == '\xFF' ? std::string{c, 0} : std::string{0, c};
    return bytes;
  }

  std::mt19937 random;
};

Table randomTable(unsigned seed) {
  std::mt19937 random(seed);
  Table table{static_cast<int64_t>(2 + (random() % 5)), static_cast<int64_t>(2 + (random() % 4)), {}};
  for (int64_t i = 0; i < table.rows * table.columns; ++i)
    table.elements.push_back(std::normal_distribution()(random) * std::pow(10, static_cast<int>(random() % 41) - 20));
  return table;
}

TEST(Table, ReadsTheSameNumbersHoweverTheyAreSaved) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const Table table = randomTable(seed);
    const std::string text = Saver(seed).save(table);
    ASSERT_EQ(refusalOf(text), "accepted") << text;
    ASSERT_EQ(parseTable(text, 0).columns, table.columns) << text;
    ASSERT_EQ(numbersOf(text), table.elements) << text;
  }
}

TEST(Table, ReadsWhatItWrites) {
  const Table table = randomTable(1);
  const TableView view{table.rows, table.columns, table.elements, false};
  EXPECT_EQ(numbersOf(formatNpy(view)), table.elements);
  for (const char delimiter : {',', '\t', ' '}) EXPECT_EQ(numbersOf(formatDelimited(view, delimiter)), table.elements);
}

TEST(Table, ReadsSpecialSpellings) {
  EXPECT_EQ(numbersOf("1.5-100 +2. .5 -inf"), (Numbers{1.5e-100, 2, 0.5, -INFINITY}));
  EXPECT_EQ(numbersOf("1.234,5;1.000\n2,25;\u22123"), (Numbers{1234.5, 1000, 2.25, -3}));
  EXPECT_EQ(numbersOf("\"1,234.5\",\"2,000\"\n"), (Numbers{1234.5, 2000}));
  EXPECT_EQ(numbersOf("sep=;\n1,5\n2,5\n"), (Numbers{1.5, 2.5}));
  EXPECT_EQ(numbersOf(",1,2,\n,3,4, # last\n"), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbersOf("7 8 9\n1 2\n", 1), (Numbers{1, 2}));
  EXPECT_EQ(numbersOf("1 2\t3\n4\t5 6\n"), (Numbers{1, 2, 3, 4, 5, 6}));
}

TEST(Table, NamesTheCellAtFault) {
  EXPECT_REFUSED("x,y\n1,2\n3,\n5,6\n", "line 3 (row 2), column 2: a cell is missing");
  EXPECT_REFUSED("1\t\t3\n4\t5\t\n", "line 1 (row 1), column 2: the cell is missing");
  EXPECT_REFUSED("1 2\n3 4 5\n6 7\n", "line 2 (row 2), column 3: there is an extra cell");
  EXPECT_REFUSED("1,2\n3,four\n", "line 2 (row 2), column 2: 'four' is not a number");
  EXPECT_REFUSED("1 2\n3 1e999\n", "'1e999' is not a number");
  EXPECT_REFUSED("x,y,z\n1,2,\n3,4,\n", "column 3: the cells under 'z' are missing");
  EXPECT_REFUSED("x y\n", "no rows");
  EXPECT_REFUSED("PK\x03\x04", "spreadsheet");
}

TEST(Table, NeverTakesADamagedRowForAHeaderOrAComment) {
  EXPECT_REFUSED("oops,2\n3,4\n", "'oops' is not a number");
  EXPECT_REFUSED("NA,NA\n3,4\n", "'NA' is not a number");
  EXPECT_REFUSED("1.2.3\n4\n", "'1.2.3' is not a number");
  EXPECT_REFUSED("1,2\n#N/A,4\n", "'#N/A' is not a number");
  EXPECT_REFUSED("1,2\nend\n", "'end' is not a number");
}

TEST(Table, RefusesAmbiguousNumbers) {
  EXPECT_REFUSED("1,234\t5\n6\t7\n", "'1,234' is ambiguous");
  EXPECT_REFUSED("1,5;1.234\n", "'1.234' is ambiguous");
  EXPECT_REFUSED("x,y\n1,5,2,5\n", "commas are ambiguous");
  EXPECT_REFUSED("x\n1,5\n2,25\n", "commas are ambiguous");
}

TEST(Table, ReadsNpyInEitherOrderAndPrecision) {
  const Numbers elements = {1, 2, 3, 4, 5, 6};
  std::string bytes = formatNpy({2, 3, elements, true});
  EXPECT_EQ(numbersOf(bytes), elements);
  bytes.replace(bytes.find("False"), 5, "True ");
  EXPECT_EQ(numbersOf(bytes), (Numbers{1, 3, 5, 2, 4, 6}));
  for (size_t length = 0; length < bytes.size(); ++length) EXPECT_NE(refusalOf(bytes.substr(0, length)), "accepted");
}

TEST(NumberText, DescribesAsSwiftDoes) {
  EXPECT_EQ(describe(100000.0), "100000.0");
  EXPECT_EQ(describe(0.0001), "0.0001");
  EXPECT_EQ(describe(0.00001), "1e-05");
  EXPECT_EQ(describe(1e16), "1e+16");
  EXPECT_EQ(describe(-0.0), "-0.0");
  EXPECT_EQ(describe(0.1F), "0.1");
  EXPECT_EQ(describe(-std::nan("")), "nan");
}

} // namespace
} // namespace talus::runtime
