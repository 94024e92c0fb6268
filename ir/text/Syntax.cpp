#include "ir/text/Syntax.h"

#include <algorithm>
#include <charconv>

namespace talus::text {

std::string quoted(std::string_view text) {
  constexpr std::string_view hexDigits = "0123456789abcdef";
  std::string result = "\"";
  for (char c : text) {
    auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      result += {'\\', c};
    } else if (c == '\n') {
      result += "\\n";
    } else if (byte < 0x20 || byte == 0x7F) {
      result += {'\\', 'x', hexDigits[byte / 16], hexDigits[byte % 16]};
    } else {
      result += c;
    }
  }
  return result + '"';
}

std::string wordOrQuoted(std::string_view text) {
  bool isWord = !text.empty() && !isDigit(text[0]) && text[0] != '$' && std::ranges::all_of(text, isWordByte);
  return isWord ? std::string(text) : quoted(text);
}

std::string symbol(std::string_view name) {
  bool isPlain = !name.empty() && std::ranges::all_of(name, [](char c) { return isWordByte(c) || c == '.'; });
  return "@" + (isPlain ? std::string(name) : quoted(name));
}

std::string realText(double number) {
  char buffer[32];
  std::string text(buffer, std::to_chars(buffer, std::end(buffer), number).ptr);
  // Digits alone would read back as an integer. The `n` is that of `inf` and `nan`.
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

} // namespace talus::text
