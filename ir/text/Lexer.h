#pragma once

#include "support/Diagnostics.h"

namespace talus::text {

enum class TokenKind : uint8_t {
  Word,
  Number,
  String,
  /// `%name`
  Value,
  /// `@name`
  Symbol,
  /// `$name`
  Nominal,
  Punctuation,
  Newline,
  End,
};

struct Token {
  TokenKind kind;
  /// Its whole text.
  std::string_view spelling;
  unsigned line;
  unsigned column;

  /// Without its sigil, quotes, escapes and `#` suffix.
  std::string content() const;
};

/// Thrown once a syntax error has been reported.
struct SyntaxError {};

/// The last token is `End`.
std::vector<Token> tokenize(std::string_view text, std::string_view file, Diagnostics& diagnostics);

} // namespace talus::text
