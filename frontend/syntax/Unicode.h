#pragma once

#include <string>
#include <string_view>

namespace talus::syntax {

struct CodePoint {
  char32_t value = 0;
  /// In bytes; 0 if the text is not UTF-8.
  unsigned length = 0;
};

/// The first character of a text that is not empty.
CodePoint decodeUtf8(std::string_view text);
/// False, with `text` unchanged, if `value` is a surrogate or lies beyond U+10FFFF.
bool appendUtf8(std::string& text, char32_t value);
/// Letters, digits and `_`; beyond ASCII, all but spaces, punctuation and mathematical symbols.
bool isNameCharacter(char32_t value);

} // namespace talus::syntax
