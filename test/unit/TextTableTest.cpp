#include "runtime/io/TextTable.h"
#include "runtime/io/Table.h"

#include <gtest/gtest.h>

namespace talus::runtime {
namespace {

/// Each cell in brackets and a slash after each row; or the error.
std::string cellsOf(std::string_view bytes, char delimiter = 0, int64_t skipLines = 0) {
  try {
    const TextTable table = parseTextTable(bytes, delimiter, skipLines);
    std::string shown;
    int64_t count = 0;
    for (const std::string& cell : table.cells) shown += "[" + cell + (++count % table.columns == 0 ? "]/" : "]");
    return shown;
  } catch (const TableError& error) {
    return error.cause;
  }
}

TEST(TextTable, ReadsOneTableHoweverItWasSaved) {
  for (const char* text :
       {"id,sex\n1,\n2,male\n", "\uFEFFid,sex\r\n1,\r\n2,male", "id;sex\r1;\r2;male\r", "id\tsex\n1\t\n2\tmale\n\n\t\n",
        "\"id\",\"sex\"\n1,\"\"\n2, \"male\" \n", "id | sex\n1 |\n2 | 'male'\n", "id  sex\n 1  \"\"\n 2\tmale\n",
        "sep=:\nid:sex\n1:\n2:male\n", "Doses\n\n# by me, today\nid,sex\n1,\n% note\n2,male\n",
        "id,sex\n1,,\n2,male,\n"})
    EXPECT_EQ(cellsOf(text), "[id][sex]/[1][]/[2][male]/") << text;
  EXPECT_EQ(cellsOf(std::string_view("\xFF\xFE\xB5\0,\0x\0", 8)), "[µ][x]/");
  EXPECT_EQ(cellsOf("A title, padded\na,b\n", 0, 1), "[a][b]/");
  EXPECT_EQ(cellsOf("Padded title,\na,b\n1,2\n"), "[a][b]/[1][2]/");
  EXPECT_EQ(cellsOf("Ann,\nBo,2\n"), "[Ann][]/[Bo][2]/");
  EXPECT_EQ(cellsOf(""), "");
}

TEST(TextTable, KeepsTextAsItIs) {
  EXPECT_EQ(cellsOf("a,b\n\"x, \"\"y\"\"\r\nz\",5\" pipe\n"), "[a][b]/[x, \"y\"\nz][5\" pipe]/");
  EXPECT_EQ(cellsOf("#,note\n#1,flat #4\n007,O’Brien – “Bob”\n"), "[#][note]/[#1][flat #4]/[007][O’Brien – “Bob”]/");
  EXPECT_EQ(cellsOf("1,5;2,5\n−3;NA\n"), "[1,5][2,5]/[-3][NA]/");
  EXPECT_EQ(cellsOf("city\nNew York\n\"\"\n", ','), "[city]/[New York]/[]/");
}

TEST(TextTable, NamesTheLineOfAFault) {
  EXPECT_TRUE(cellsOf("a,b\n\"1\n\",2\n3,4,5\n").starts_with("line 4: this row has 3 cells and others have 2"));
  EXPECT_TRUE(cellsOf("a,b,c\n1,2,3\n4,5\n").starts_with("line 3: this row has 2 cells and others have 3"));
  EXPECT_TRUE(cellsOf("Doses, May\na,b,c\n1,2,3\n").ends_with("pass 'skipLines: 1'"));
  EXPECT_TRUE(cellsOf("a,b\n1,\"2\n3,4\n").starts_with("line 2: a cell that starts with a quote must end with one"));
  EXPECT_EQ(cellsOf("a,b\n1,caf\xE9\n"), "line 2: it is not UTF-8; save the file as UTF-8");
}

} // namespace
} // namespace talus::runtime
