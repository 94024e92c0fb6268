#include "runtime/io/Encoding.h"

#include "runtime/io/Table.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace talus::runtime {
namespace {

/// Only messages show the letters, so each half of a surrogate pair may become a question mark.
void appendUtf8(std::string& text, unsigned unit) {
  const auto put = [&](unsigned byte) { text += static_cast<char>(byte); };
  if (unit < 0x80U) return put(unit);
  if (unit >= 0xD800U && unit < 0xE000U) return put('?');
  if (unit < 0x800U) {
    put(0xC0U | (unit >> 6U));
  } else {
    put(0xE0U | (unit >> 12U));
    put(0x80U | ((unit >> 6U) & 0x3FU));
  }
  put(0x80U | (unit & 0x3FU));
}

std::string fromUtf16(std::string_view bytes, bool isBigEndian) {
  if (bytes.size() % 2 != 0) throw TableError{"it ends in the middle of a UTF-16 character"};
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[i]);
    const unsigned second = static_cast<unsigned char>(bytes[i + 1]);
    appendUtf8(text, isBigEndian ? (first << 8U) | second : (second << 8U) | first);
  }
  return text;
}

/// Nothing, unless the bytes are UTF-16.
std::optional<std::string> convertedToUtf8(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return fromUtf16(bytes, false);
  if (bytes.starts_with("\xFE\xFF")) return fromUtf16(bytes, true);
  // With no mark, the zero half of the first character tells the order.
  if (bytes.size() >= 2 && bytes.size() % 2 == 0 && (bytes[0] == 0) != (bytes[1] == 0))
    return fromUtf16(bytes, bytes[0] == 0);
  return std::nullopt;
}

constexpr std::string_view grouping{&groupingSpace, 1};
constexpr std::pair<std::string_view, std::string_view> replacements[] = {
    {"\r\n", "\n"},  {"\r", "\n"},     {"\f", " "},          {"\uFEFF", ""},       {"\u200B", ""},
    {"\u2212", "-"}, {"\u2013", "-"},  {"\u00A0", grouping}, {"\u2009", grouping}, {"\u202F", grouping},
    {"\u2019", "'"}, {"\u201C", "\""}, {"\u201D", "\""},     {"\u3000", " "}};

bool isPlain(char byte) { return byte == '\n' || byte == '\t' || (byte >= ' ' && byte <= '~'); }

/// The character whose full-width form, from U+FF01 to U+FF5E, starts the text; or 0.
char narrowed(std::string_view text) {
  if (text.size() < 3 || text < "\uFF01" || text >= "\uFF5F") return 0;
  const auto bitsOf = [&](size_t i) { return static_cast<unsigned char>(text[i]) & 0x3FU; };
  return static_cast<char>(' ' + ((bitsOf(1) & 1U) << 6U) + bitsOf(2));
}

/// Moves one character that is not plain from `rest` to `text`, in its plain form if it has one.
void moveSpecial(std::string_view& rest, std::string& text) {
  if (const char narrow = narrowed(rest)) {
    text += narrow;
    return rest.remove_prefix(3);
  }
  const auto matches = [&](const auto& replacement) { return rest.starts_with(replacement.first); };
  const auto* found = std::ranges::find_if(replacements, matches);
  const bool isReplaced = found != std::end(replacements);
  text += isReplaced ? found->second : rest.substr(0, 1);
  rest.remove_prefix(isReplaced ? found->first.size() : 1);
}

} // namespace

std::string decodeText(std::string_view bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    throw TableError{"it is a spreadsheet or an archive; save the table as CSV or .npy"};
  if (bytes.starts_with("\x1F\x8B")) throw TableError{"it is compressed; unpack it first"};
  const std::optional<std::string> converted = convertedToUtf8(bytes);
  std::string_view rest = converted ? *converted : bytes;
  if (rest.find('\0') != std::string_view::npos) throw TableError{"it is neither text nor .npy"};
  constexpr char dosEndOfFile = '\x1A';
  if (rest.ends_with(dosEndOfFile)) rest.remove_suffix(1);

  std::string text;
  text.reserve(rest.size());
  while (!rest.empty()) {
    const size_t length = std::ranges::find_if_not(rest, isPlain) - rest.begin();
    text += rest.substr(0, length);
    rest.remove_prefix(length);
    if (!rest.empty()) moveSpecial(rest, text);
  }
  return text;
}

} // namespace talus::runtime
