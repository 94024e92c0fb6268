// The operations of `String`.
#include "runtime/Runtime.h"

#include <algorithm>
#include <string>
#include <vector>

namespace talus::runtime {
namespace {

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

/// The text less its first `count` characters.
std::string_view withoutCharacters(std::string_view text, int64_t count) {
  size_t start = 0;
  while (start < text.size() && !(startsCharacter(text[start]) && count-- <= 0)) ++start;
  return text.substr(start);
}

/// An empty separator parts nothing.
std::vector<std::string_view> componentsOf(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t length = 0; !separator.empty() && (length = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, length));
    text.remove_prefix(length + separator.size());
  }
  parts.push_back(text);
  return parts;
}

Array<String> makeStrings(const std::vector<std::string_view>& texts) {
  Array<String> strings = makeArray<String>(std::ssize(texts));
  std::ranges::transform(texts, strings.begin(), makeString);
  return strings;
}

} // namespace

extern "C" {

void talus_string_concatenate(const String* first, const String* second, String* both) {
  *both = makeArray<char>(first->count + second->count);
  std::copy(second->begin(), second->end(), std::copy(first->begin(), first->end(), both->begin()));
}

void talus_string_join(const Array<String>* parts, const String* separator, String* joined) {
  std::string text;
  for (const String& part : *parts) text.append(&part == parts->begin() ? "" : view(*separator)).append(view(part));
  *joined = makeString(text);
}

void talus_string_components(const String* text, const String* separator, Array<String>* parts) {
  *parts = makeStrings(componentsOf(view(*text), view(*separator)));
}

void talus_string_split(const String* text, const String* separator, Array<String>* parts) {
  std::vector<std::string_view> found = componentsOf(view(*text), view(*separator));
  std::erase(found, "");
  *parts = makeStrings(found);
}

void talus_string_characters(const String* text, Array<String>* characters) {
  std::string_view rest = withoutCharacters(view(*text), 0);
  *characters = makeArray<String>(std::ranges::count_if(rest, startsCharacter));
  for (String& character : *characters) {
    const std::string_view after = withoutCharacters(rest, 1);
    character = makeString(rest.substr(0, rest.size() - after.size()));
    rest = after;
  }
}

void talus_string_slice(const String* text, const int64_t* lower, const int64_t* upper, String* slice) {
  const std::string_view rest = withoutCharacters(view(*text), *lower);
  *slice = makeString(rest.substr(0, rest.size() - withoutCharacters(rest, *upper - *lower).size()));
}

void talus_string_quoted(const String* text, String* quoted) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view escapes = "\"\\nrt";
  std::string result = "\"";
  for (const char byte : *text) {
    const size_t place = special.find(byte);
    if (place != std::string_view::npos) result += '\\';
    result += place == std::string_view::npos ? byte : escapes[place];
  }
  *quoted = makeString(result + '"');
}

void talus_string_compare(const String* first, const String* second, int64_t* order) {
  *order = view(*first).compare(view(*second));
}

void talus_string_length(const String* text, int64_t* length) {
  *length = std::count_if(text->begin(), text->end(), startsCharacter);
}

void talus_string_has_prefix(const String* text, const String* prefix, bool* answer) {
  *answer = view(*text).starts_with(view(*prefix));
}

void talus_string_has_suffix(const String* text, const String* suffix, bool* answer) {
  *answer = view(*text).ends_with(view(*suffix));
}

void talus_string_contains(const String* text, const String* part, bool* answer) {
  *answer = view(*text).find(view(*part)) != std::string_view::npos;
}
}

} // namespace talus::runtime
