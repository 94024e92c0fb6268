// `readLines`.
#include "runtime/Runtime.h"
#include "runtime/io/Journaled.h"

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

} // namespace

void talus_read_lines(const String* name, Array<String>* lines) {
  const std::string path(view(*name));
  try {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    const std::string bytes = readFileOnce("readLines", path);
    const std::vector<std::string_view> found =
        splitLines(std::string_view(bytes).substr(bytes.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
    if (const auto bad = std::ranges::find_if_not(found, isUtf8); bad != found.end())
      stopOnFile("read", path, "line " + std::to_string(bad - found.begin() + 1) + " is not UTF-8 text");
    *lines = makeArray<String>(std::ssize(found));
    std::ranges::transform(found, lines->begin(), makeString);
  } catch (const std::bad_alloc&) {
    stopOnFile("read", path, "it does not fit in memory");
  }
}

} // namespace talus::runtime
