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

  std::string asText(const Table& table) {
    delimiter = pick({",", ", ", ";", "\t", " ", "   "});
    quote = pick({"", "\""});
    newline = pick({"\n", "\r\n", "\r"});
    hasDecimalCommas = (delimiter[0] != ',' || !quote.empty()) && flip();
    exponent = pick({"e", "E", "D", "d"})[0];
    std::string text = filler() + pick({"", "Results of run 3, 2024" + newline + filler()});
    const bool hasHeader = text.find("Results") != std::string::npos || flip();
    for (int64_t j = 0; hasHeader && j < table.columns; ++j)
      text += quote + "x" + std::to_string(j) + quote + (j + 1 < table.columns ? delimiter : newline);
    for (int64_t i = 0; i < std::ssize(table.elements); ++i) {
      text += quote + spell(table.elements[i]) + quote;
      text += (i + 1) % table.columns != 0 ? delimiter : pick({"", "", " # checked"}) + newline + filler();
    }
    return encode(text);
  }

  /// Laid out from NumPy's description of the format, with no help from `formatNpy`.
  std::string asNpy(const Table& table) {
    const bool isSingle = flip();
    const bool isBigEndian = flip();
    const bool isByColumns = flip();
    const char version = flip() ? 1 : 2;
    const std::string header = std::string("{'descr': '") + (isBigEndian ? ">" : "<") + (isSingle ? "f4" : "f8") +
                               "', 'fortran_order': " + (isByColumns ? "True" : "False") + ", 'shape': (" +
                               std::to_string(table.rows) + ", " + std::to_string(table.columns) + "), }\n";
    std::string bytes = "\x93NUMPY" + std::string{version, 0, static_cast<char>(header.size())};
    bytes += std::string(version == 1 ? 1 : 3, 0) + header;
    for (int64_t i = 0; i < std::ssize(table.elements); ++i) {
      const double element = table.elements[isByColumns ? (i % table.rows * table.columns) + (i / table.rows) : i];
      std::string item = isSingle ? bytesOf(static_cast<float>(element)) : bytesOf(element);
      if (isBigEndian) std::ranges::reverse(item);
      bytes += item;
    }
    return bytes;
  }

private:
  bool flip() { return random() % 2 == 0; }
  std::string pick(const std::vector<std::string>& choices) { return choices[random() % choices.size()]; }
  template <class T> static std::string bytesOf(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  /// What may stand between two rows.
  std::string filler() {
    const std::string comment = pick({"#", "%", "!", "//"}) + " a note, 1 2 3";
    return flip() ? "" : pick({"", comment, delimiter + delimiter}) + newline;
  }

  std::string spell(double number) {
    std::string cell = describe(number);
    std::ranges::replace(cell, 'e', exponent);
    if (hasDecimalCommas) std::ranges::replace(cell, '.', ',');
    return cell;
  }

  std::string encode(const std::string& text) {
    if (flip()) return pick({"", "\xEF\xBB\xBF"}) + text;
    const bool isBigEndian = flip();
    std::string bytes = isBigEndian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : text) bytes += isBigEndian ? std::string{0, c} : std::string{c, 0};
    return bytes;
  }

  std::mt19937 random;
  std::string delimiter;
  std::string quote;
  std::string newline;
  bool hasDecimalCommas = false;
  char exponent = 'e';
};

/// Its numbers are exact as `Float`s, so that every form holds the same ones.
Table randomTable(unsigned seed) {
  std::mt19937 random(seed);
  Table table{static_cast<int64_t>(1 + (random() % 6)), static_cast<int64_t>(2 + (random() % 4)), {}};
  for (int64_t i = 0; i < table.rows * table.columns; ++i) {
    const double scale = std::pow(10, static_cast<int>(random() % 41) - 20);
    table.elements.push_back(static_cast<float>(std::normal_distribution()(random) * scale));
  }
  return table;
}

TEST(Table, ReadsTheSameNumbersHoweverTheyAreSaved) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    const Table table = randomTable(seed);
    Saver saver(seed);
    for (const std::string& bytes : {saver.asText(table), saver.asNpy(table)}) {
      ASSERT_EQ(refusalOf(bytes), "accepted") << bytes;
      ASSERT_EQ(parseTable(bytes, 0).columns, table.columns) << bytes;
      ASSERT_EQ(numbersOf(bytes), table.elements) << bytes;
    }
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
  EXPECT_EQ(numbersOf("ｘ\n－１．５\n2\n"), (Numbers{-1.5, 2}));
  EXPECT_EQ(numbersOf("1 234.5,2\n3 000,4\n"), (Numbers{1234.5, 2, 3000, 4}));
}

TEST(Table, PassesOverWhatIsNotData) {
  EXPECT_EQ(numbersOf("Report,\n,\n1,2000\n3,4\n"), (Numbers{1, 2000, 3, 4}));
  EXPECT_EQ(numbersOf("My results\nRun 3 of 2024\n1 2\n3 4\n"), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbersOf("t,v\ns,m/s\n1,2\n\"\"\n3,4\n"), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(numbersOf("######\n### 1 run\n#NVIDIA\n1,2\n"), (Numbers{1, 2}));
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

TEST(Table, ReadsOneByteEncodings) {
  // Windows-1252 or Latin-1, Mac Roman, and Windows-1251. In UTF-8 some of these bytes would start a longer character.
  EXPECT_EQ(numbersOf("Dur\xE9\x65;\xB0\x43;Caf\xE9\n1,5;2;3\n"), (Numbers{1.5, 2, 3}));
  EXPECT_EQ(numbersOf("L\x8Ange,\xF0\r1,2\r3,4 # \xE2\r5,6"), (Numbers{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(numbersOf("\xC2\xE5\xF1\x31;\xC2\xE5\xF1\x32\n1;2\n"), (Numbers{1, 2}));
  // £5, €5, a dash before 5, and 1 234 with a no-break space are not headers, and lose no character.
  for (const std::string cell : {"\xA3\x35", "-\x80\x35", "\x96\x35", "1\xA0\x32\x33\x34"})
    EXPECT_REFUSED(cell + "\n6\n7\n", "line 1 (row 1), column 1");
}

TEST(Table, ReadsUtf16ByItsMark) {
  const auto bytesOf = [](std::u16string_view text, bool isBigEndian) {
    std::string bytes;
    for (const char16_t unit : text)
      for (const unsigned shift : {isBigEndian ? 8U : 0U, isBigEndian ? 0U : 8U})
        bytes += static_cast<char>(unit >> shift);
    return bytes;
  };
  for (const bool isBigEndian : {false, true}) {
    const std::string marked = bytesOf(u"\uFEFF\u0394t\t\U0001D465\r\n\u22121\t2\u00A0345,5\r\n3\t4", isBigEndian);
    EXPECT_EQ(numbersOf(marked), (Numbers{-1, 2345.5, 3, 4}));
    EXPECT_REFUSED(marked.substr(0, marked.size() - 1), "line 3 (row 2), column 2");
    EXPECT_REFUSED(bytesOf(u"1,2\n", isBigEndian), "save it with a byte order mark");
  }
}

TEST(Table, NeverTakesADamagedRowForAHeaderOrAComment) {
  EXPECT_REFUSED("oops,2\n3,4\n", "'oops' is not a number");
  EXPECT_REFUSED("NA,NA\n3,4\n", "'NA' is not a number");
  EXPECT_REFUSED("1.2.3\n4\n", "'1.2.3' is not a number");
  EXPECT_REFUSED("1,2\n#N/A,4\n", "'#N/A' is not a number");
  // Skipping the line would lose a row of data.
  EXPECT_REFUSED("id,sex\n1,male\n2,female\n", "'male' is not a number; 'readCells' reads");
  EXPECT_REFUSED("t,y\n0,.\n1,2\n", "'.' is not a number; 'readCells' reads");
  EXPECT_REFUSED("id,2020\n1,2\n", "'id' is not a number; if this line is not data, pass 'skipLines: 1'");
  EXPECT_REFUSED("1,2\nend\n", "'end' is not a number");
  EXPECT_REFUSED("1;2\n#WERT!;4\n", "'#WERT!' is not a number");
  EXPECT_REFUSED("1,2\n####,4\n", "'####' is not a number");
  EXPECT_REFUSED("x\nabout 1.5\n2\n3\n", "line 2 (row 1), column 1: 'about' is not a number");
  EXPECT_REFUSED("x,y\noops,1,2\n3,4\n5,6\n", "line 2 (row 1), column 1: 'oops' is not a number");
  EXPECT_REFUSED("x\n€1.5\n2\n", "'€1.5' is not a number");
  EXPECT_REFUSED("x\n\"\"\n2\n", "line 2 (row 1), column 1: a cell is missing");
  EXPECT_REFUSED("1\n\"\"\n2\n", "line 2 (row 2), column 1: a cell is missing");
}

TEST(Table, RefusesAmbiguousNumbers) {
  EXPECT_REFUSED("1,234\t5\n6\t7\n", "'1,234' is ambiguous");
  EXPECT_REFUSED("1,5;1.234\n", "'1.234' is ambiguous");
  EXPECT_REFUSED("1,5 200,5\n2,5 300,5\n", "commas or spaces may part its cells");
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
