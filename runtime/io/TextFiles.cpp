// `readLines`, `writeLines` and `readCells`.
#include "runtime/Runtime.h"
#include "runtime/io/Journaled.h"
#include "runtime/io/Table.h"
#include "runtime/io/TextTable.h"

#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>

namespace talus::runtime {
namespace {

/// A line ends in `\n`, `\r\n` or `\r`, or with the text.
std::vector<std::string_view> splitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

bool isUtf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  UChar32 letter = 0;
  for (size_t next = 0; next < text.size() && letter >= 0;) U8_NEXT(bytes, next, text.size(), letter);
  return letter >= 0;
}

/// The text in UTF-8, with no byte order mark. Windows saves "Unicode" as UTF-16 with one.
std::string decoded(std::string bytes, const std::string& path) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    if (bytes.size() > INT32_MAX) stopOnFile("read", path, "it is UTF-16 of over 2 GiB; save it as UTF-8");
    const icu::UnicodeString wide(bytes.data(), static_cast<int32_t>(bytes.size()), "UTF-16");
    if (wide.isBogus()) throw std::bad_alloc();
    bytes.clear();
    wide.toUTF8String(bytes);
  }
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(byteOrderMark)) bytes.erase(0, byteOrderMark.size());
  if (bytes.find('\0') != std::string::npos)
    stopOnFile("read", path, "it is not text; if it is UTF-16, save it with a byte order mark, or as UTF-8");
  return bytes;
}

} // namespace

void talus_read_lines(const String* name, Array<String>* lines) {
  const std::string path(view(*name));
  try {
    const std::string text = decoded(readFileOnce("readLines", path), path);
    const std::vector<std::string_view> found = splitLines(text);
    if (const auto bad = std::ranges::find_if_not(found, isUtf8); bad != found.end())
      stopOnFile("read", path, "line " + std::to_string(bad - found.begin() + 1) + " is not UTF-8 text");
    *lines = makeArray<String>(std::ssize(found));
    std::ranges::transform(found, lines->begin(), makeString);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

void talus_write_lines(const Array<String>* lines, const String* name) {
  std::string text;
  for (const String& line : *lines) text.append(view(line)) += '\n';
  // It tells the journal one text from another, as a matrix's numbers do.
  const double digest[] = {static_cast<double>(keyOf(text))};
  writeFileOnce("writeLines", std::string(view(*name)), digest, [&] { return std::string_view(text); });
}

void talus_read_cells(const String* name, const String* separator, const int64_t* skipLines, int64_t* columns,
                      Array<String>* cells) {
  const std::string path(view(*name));
  if (*skipLines < 0) stopOnFile("read", path, "'skipLines' must not be negative");
  const std::string_view mark = view(*separator);
  if (mark.size() > 1 || mark.find_first_of("\"\r\n") == 0)
    stopOnFile("read", path, "'separator' must be one character of ASCII, and neither a quote nor a line's end");
  try {
    const TextTable table = parseTextTable(readFileOnce("readCells", path), mark.empty() ? '\0' : mark[0], *skipLines);
    *columns = table.columns;
    *cells = makeArray<String>(std::ssize(table.cells));
    std::ranges::transform(table.cells, cells->begin(), makeString);
  } catch (const TableError& error) {
    stopOnFile("read", path, error.cause);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

} // namespace talus::runtime
