// The operations of `String`.
#include "runtime/Runtime.h"

#include <algorithm>
#include <string>
#include <vector>

namespace talus::runtime {
namespace {

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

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

void talus_string_split(const String* text, const String* separator, Array<String>* parts) {
  std::vector<String> found;
  for (std::string_view rest = view(*text); !rest.empty();) {
    const size_t length = separator->count == 0 ? rest.size() : std::min(rest.find(view(*separator)), rest.size());
    if (length > 0) found.push_back(makeString(rest.substr(0, length)));
    rest.remove_prefix(std::min(length + separator->count, rest.size()));
  }
  *parts = makeArray<String>(std::ssize(found));
  std::ranges::copy(found, parts->begin());
}

void talus_string_change_case(const String* text, const bool* toUpper, String* changed) {
  const char from = *toUpper ? 'a' : 'A';
  const char to = *toUpper ? 'A' : 'a';
  *changed = makeString(view(*text));
  for (char& byte : *changed)
    if (byte >= from && byte <= from + ('z' - 'a')) byte = static_cast<char>(byte - from + to);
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
