// The operations of `String` that need Unicode's tables. Only a program that uses one of them loads ICU.
#include "runtime/Runtime.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <string>

namespace talus::runtime {
namespace {

template <class Test> bool consistsOf(std::string_view text, Test test) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t next = 0; next < text.size();) {
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);
    if (character < 0 || !test(character)) return false;
  }
  return !text.empty();
}

} // namespace

void talus_string_change_case(const String* text, const bool* toUpper, String* changed) {
  // ICU counts bytes in 32 bits, so a long text goes in pieces, which end between characters.
  constexpr size_t longestPiece = size_t{1} << 28;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  for (std::string_view rest = view(*text); !rest.empty();) {
    size_t length = std::min(rest.size(), longestPiece);
    while (length < std::min(rest.size(), longestPiece + U8_MAX_LENGTH) && U8_IS_TRAIL(rest[length])) ++length;
    const icu::StringPiece piece(rest.data(), static_cast<int32_t>(length));
    UErrorCode status = U_ZERO_ERROR;
    // The root locale, so that the result is the same for every user.
    if (*toUpper)
      icu::CaseMap::utf8ToUpper("", 0, piece, sink, nullptr, status);
    else
      icu::CaseMap::utf8ToLower("", 0, piece, sink, nullptr, status);
    rest.remove_prefix(length);
  }
  *changed = makeString(result);
}

void talus_string_is_letter(const String* text, bool* answer) { *answer = consistsOf(view(*text), u_isUAlphabetic); }

void talus_string_is_number(const String* text, bool* answer) {
  *answer = consistsOf(view(*text), [](UChar32 character) { return (U_GET_GC_MASK(character) & U_GC_N_MASK) != 0; });
}

void talus_string_is_whitespace(const String* text, bool* answer) {
  *answer = consistsOf(view(*text), u_isUWhiteSpace);
}

} // namespace talus::runtime
