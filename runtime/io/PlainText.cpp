#include "runtime/io/PlainText.h"

#include <algorithm>
#include <utility>

namespace talus::runtime {
namespace {

constexpr std::string_view grouping{&groupingSpace, 1};
constexpr std::pair<std::string_view, std::string_view> replacements[] = {
    {"\r\n", "\n"},  {"\r", "\n"},     {"\f", " "},          {"\uFEFF", ""},       {"\u200B", ""},
    {"\u2212", "-"}, {"\u2013", "-"},  {"\u00A0", grouping}, {"\u2009", grouping}, {"\u202F", grouping},
    {"\u2019", "'"}, {"\u201C", "\""}, {"\u201D", "\""},     {"\u3000", " "}};

bool isPlain(char byte) { return byte == '\n' || byte == '\t' || (byte >= ' ' && byte <= '~'); }

/// The character whose full-width form, from U+FF01 to U+FF5E, starts the text; or 0.
char narrowed(std::string_view text) {
  if (text.size() < 3 || text < "\uFF01" || text >= "\uFF5F") return 0;
  // U+FF00 + n is the form of ' ' + n. In UTF-8, n is the lowest bit of the second byte and then six of the third.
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

std::string plainText(std::string_view text) {
  std::string_view rest = text;
  constexpr char dosEndOfFile = '\x1A';
  if (rest.ends_with(dosEndOfFile)) rest.remove_suffix(1);

  std::string plain;
  plain.reserve(rest.size());
  while (!rest.empty()) {
    const size_t length = std::ranges::find_if_not(rest, isPlain) - rest.begin();
    plain += rest.substr(0, length);
    rest.remove_prefix(length);
    if (!rest.empty()) moveSpecial(rest, plain);
  }
  return plain;
}

} // namespace talus::runtime
