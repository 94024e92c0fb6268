// What the printer and the parser agree on.
#pragma once

#include "ir/Module.h"

#include <string>

namespace talus::text {

inline constexpr std::string_view conventionSpellings[] = {"talus", "c", "runtime"};

struct HeaderFlag {
  std::string_view spelling;
  bool FunctionHeader::* field;
};
inline constexpr HeaderFlag headerFlags[] = {{"travels", &FunctionHeader::travels},
                                             {"transparent", &FunctionHeader::isTransparent},
                                             {"never_inline", &FunctionHeader::neverInline},
                                             {"recompute", &FunctionHeader::recompute},
                                             {"pure", &FunctionHeader::isPure},
                                             {"library", &FunctionHeader::isLibrary}};

inline bool isDigit(char c) { return c >= '0' && c <= '9'; }
inline bool isWordByte(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// In double quotes, with escapes.
std::string quoted(std::string_view text);
/// As it is if it is a word, and otherwise quoted.
std::string wordOrQuoted(std::string_view text);
/// `@name`
std::string symbol(std::string_view name);
/// The shortest text that reads back as the same number.
std::string realText(double number);

} // namespace talus::text
