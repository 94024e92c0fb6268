// `readMatrix` and `writeMatrix`.
#include "runtime/Runtime.h"
#include "runtime/io/Journaled.h"
#include "runtime/io/Table.h"

#include <algorithm>
#include <bit>

namespace talus::runtime {
namespace {

char delimiterFor(std::string_view path) {
  if (path.ends_with(".csv")) return ',';
  return path.ends_with(".tsv") ? '\t' : ' ';
}

/// A table as the journal holds it: its rows, its columns, and the bits of each element.
std::vector<int64_t> wordsOf(const Table& table) {
  std::vector<int64_t> words{table.rows, table.columns};
  for (double element : table.elements) words.push_back(std::bit_cast<int64_t>(element));
  return words;
}

Table tableOf(Words words) {
  Table table;
  table.rows = words[0];
  table.columns = words[1];
  for (int64_t word : words.subspan(2)) table.elements.push_back(std::bit_cast<double>(word));
  return table;
}

/// A rerun gets what the first run read, whatever has become of the file.
Table readTable(const std::string& path, int64_t skipLines) {
  Journal& journal = currentThread().journal;
  if (!journal.announce(CallKind::Read)) return parseTable(readFile(path), skipLines);
  std::vector<int64_t> fresh;
  if (journal.beginCall({"readMatrix", CallKind::Read, mixKey(keyOf(path), skipLines)}))
    fresh = wordsOf(parseTable(readFile(path), skipLines));
  return tableOf(journal.endCall(fresh));
}

} // namespace

extern "C" {

void talus_read_matrix(const String* name, const int64_t* skipLines, int64_t* rows, int64_t* columns,
                       Array<double>* elements) {
  const std::string path(view(*name));
  if (*skipLines < 0) stopOnFile("read", path, "'skipLines' must not be negative");
  try {
    const Table table = readTable(path, *skipLines);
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
  const std::string path(view(*name));
  const TableView table{*rows, *columns, {elements->begin(), elements->end()}, *isSingle};
  writeFileOnce("writeMatrix", path, table.elements,
                [&] { return path.ends_with(".npy") ? formatNpy(table) : formatDelimited(table, delimiterFor(path)); });
}
}

} // namespace talus::runtime
