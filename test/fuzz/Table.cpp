// What `readMatrix` does with a file's bytes: it refuses them, or gives a table that survives writing and reading.
#include "runtime/io/Table.h"
#include "Fuzzing.h"

#include <algorithm>
#include <cmath>

using namespace talus;
using namespace talus::runtime;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Table table;
  try {
    table = parseTable(fuzz::textOf(data, size), 0);
  } catch (const TableError& error) {
    fuzz::require(!error.cause.empty(), "a refusal gives no cause");
    return 0;
  }
  fuzz::require(table.rows * table.columns == std::ssize(table.elements), "the shape does not fit the elements");
  auto isSame = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  auto requireSame = [&](const std::string& bytes) {
    Table again = parseTable(bytes, 0);
    fuzz::require(again.rows == table.rows && std::ranges::equal(again.elements, table.elements, isSame),
                  "the table changed");
  };
  TableView view{table.rows, table.columns, table.elements, false};
  requireSame(formatNpy(view));
  // Text cannot give the shape of a table with no elements.
  if (!table.elements.empty()) requireSame(formatDelimited(view, ",\t "[size % 3]));
  return 0;
}
