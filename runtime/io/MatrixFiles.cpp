// `readMatrix` and `writeMatrix`.
#include "runtime/Runtime.h"
#include "runtime/io/Files.h"
#include "runtime/io/Table.h"

#include <algorithm>

namespace talus::runtime {
namespace {

char delimiterFor(std::string_view path) {
  if (path.ends_with(".csv")) return ',';
  return path.ends_with(".tsv") ? '\t' : ' ';
}

} // namespace

extern "C" {

void talus_read_matrix(const String* name, const int64_t* skipLines, int64_t* rows, int64_t* columns,
                       Array<double>* elements) {
  const std::string path(view(*name));
  if (*skipLines < 0) stopOnFile("read", path, "'skipLines' must not be negative");
  try {
    const Table table = parseTable(readFile(path), *skipLines);
    *rows = table.rows;
    *columns = table.columns;
    *elements = makeArray<double>(std::ssize(table.elements));
    std::ranges::copy(table.elements, elements->begin());
  } catch (const TableError& error) {
    stopOnFile("read", path, error.cause);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

void talus_write_matrix(const Array<double>* elements, const int64_t* rows, const int64_t* columns,
                        const bool* isSingle, const String* name) {
  if (isMuted()) return;
  const std::string path(view(*name));
  const TableView table{*rows, *columns, {elements->begin(), elements->end()}, *isSingle};
  writeFile(path, path.ends_with(".npy") ? formatNpy(table) : formatDelimited(table, delimiterFor(path)));
}
}

} // namespace talus::runtime
