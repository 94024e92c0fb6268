#include "driver/lsp/Text.h"

#include "frontend/syntax/Unicode.h"

#include <algorithm>

namespace talus::lsp {
namespace {

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

/// The UTF-16 units of the character that starts with this byte; 0 if none does.
size_t unitsOf(char byte) { return startsCharacter(byte) + (static_cast<unsigned char>(byte) >= 0xF0); }

} // namespace

Text::Text(std::string bytes) : content(std::move(bytes)), lineStarts{0} {
  for (size_t i = 0; i < content.size(); ++i)
    if (content[i] == '\n' || (content[i] == '\r' && content[i + 1] != '\n')) lineStarts.push_back(i + 1);
}

Text Text::replaced(Span span, std::string_view replacement) const {
  return Text(std::string(content).replace(span.start, span.end - span.start, replacement));
}

Span Text::lineSpan(size_t line) const {
  if (line >= lineStarts.size()) return {content.size(), content.size()};
  return {lineStarts[line], std::min(content.find_first_of("\r\n", lineStarts[line]), content.size())};
}

Span Text::sourceLine(size_t lineFromOne) const {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  Span line = lineSpan(std::max<size_t>(lineFromOne, 1) - 1);
  if (line.start == 0 && content.starts_with(byteOrderMark)) line.start = byteOrderMark.size();
  return line;
}

size_t Text::offsetOf(Position position) const {
  auto [offset, end] = lineSpan(position.line);
  for (size_t units = 0; offset < end && (units += unitsOf(content[offset])) <= position.character;) ++offset;
  return offset;
}

size_t Text::offsetOf(Location location) const {
  Span line = sourceLine(location.line());
  return std::min(line.start + std::max(location.column(), 1U) - 1, line.end);
}

size_t Text::offsetOfCharacter(size_t line, size_t column) const {
  auto [offset, end] = sourceLine(line);
  for (size_t count = 0; offset < end && (count += startsCharacter(content[offset])) < column;) ++offset;
  return offset;
}

Position Text::positionOf(size_t offset) const {
  offset = std::min(offset, content.size());
  size_t line = std::ranges::upper_bound(lineStarts, offset) - lineStarts.begin() - 1;
  return {line, utf16Length(std::string_view(content).substr(lineStarts[line], offset - lineStarts[line]))};
}

Span Text::wordAt(size_t offset) const {
  auto lengthInName = [&](size_t at) -> size_t {
    if (at >= content.size()) return 0;
    syntax::CodePoint character = syntax::decodeUtf8(std::string_view(content).substr(at));
    return syntax::isNameCharacter(character.value) ? character.length : 0;
  };
  Span word{offset, offset};
  while (size_t length = lengthInName(word.end)) word.end += length;
  while (word.start > 0) {
    size_t previous = word.start - 1;
    while (previous > 0 && !startsCharacter(content[previous])) --previous;
    if (lengthInName(previous) == 0) break;
    word.start = previous;
  }
  return word;
}

size_t utf16Length(std::string_view text) {
  size_t units = 0;
  for (char byte : text) units += unitsOf(byte);
  return units;
}

std::string replaceInvalidBytes(std::string_view text, std::string_view replacement) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    size_t length = std::ranges::find_if(text, [](unsigned char byte) { return byte >= 0x80; }) - text.begin();
    if (length == 0) length = syntax::decodeUtf8(text).length;
    valid += length == 0 ? replacement : text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return valid;
}

} // namespace talus::lsp
