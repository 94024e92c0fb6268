// A file's text, with the three ways to name a place in it: a byte offset, the compiler's line and byte column (from
// 1), and the protocol's line and UTF-16 column (from 0). Each conversion takes any input, and gives the nearest place.
#pragma once

#include "support/Location.h"

#include <vector>

namespace talus::lsp {

struct Position {
  size_t line = 0, character = 0;
};

/// In bytes.
struct Span {
  size_t start = 0, end = 0;
};

class Text {
public:
  explicit Text(std::string bytes = {});

  const std::string& bytes() const { return content; }
  Text replaced(Span span, std::string_view replacement) const;

  size_t offsetOf(Position position) const;
  size_t offsetOf(Location location) const;
  /// For a line and a column as messages give them, which is in characters.
  size_t offsetOfCharacter(size_t line, size_t column) const;
  Position positionOf(size_t offset) const;
  /// The letters and digits on both sides of `offset`.
  Span wordAt(size_t offset) const;

private:
  /// Without its line break.
  Span lineSpan(size_t line) const;
  /// The same, without a byte order mark, which the compiler does not count.
  Span sourceLine(size_t lineFromOne) const;

  std::string content;
  std::vector<size_t> lineStarts;
};

size_t utf16Length(std::string_view text);
/// Writes `replacement` for each byte that is no part of a UTF-8 character.
std::string replaceInvalidBytes(std::string_view text, std::string_view replacement);

} // namespace talus::lsp
