#pragma once

#include "support/Diagnostics.h"

namespace talus::syntax {

/// How deeply brackets, blocks and types may nest.
inline constexpr unsigned nestingLimit = 1000;
inline constexpr size_t largestSourceInMebibytes = 64;

enum class TokenKind : uint8_t {
  Identifier,
  Keyword,
  Integer,
  Floating,
  Operator,
  Punctuation,
  /// A string is its two quotes, with texts and parenthesized interpolations between them.
  OpenQuote,
  Text,
  CloseQuote,
  /// Something that the lexer reported.
  Error,
  End,
};

struct Token {
  TokenKind kind;
  /// As written; of a Text, with its escapes replaced.
  std::string_view text;
  unsigned line = 0, column = 0;
  bool startsLine = false;
  /// Whether it touches an operand on that side, which tells prefix, infix and postfix operators apart.
  bool boundLeft = false, boundRight = false;
  /// Of an opening bracket: the index of the one that closes it, or 0.
  unsigned closer = 0;
  /// Its range, in bytes from the start of the file. Comments and blanks lie between one token's end and the next.
  unsigned start = 0, end = 0;

  /// Whether it is this keyword, operator or punctuation.
  bool is(std::string_view spelling) const {
    return (kind == TokenKind::Keyword || kind == TokenKind::Operator || kind == TokenKind::Punctuation) &&
           text == spelling;
  }
  /// Whether it is this name, as the words are that mean something only in some places.
  bool isWord(std::string_view word) const { return kind == TokenKind::Identifier && text == word; }
  bool isName() const { return kind == TokenKind::Identifier; }
  bool isOperator() const { return kind == TokenKind::Operator; }
  bool isInfix() const { return isOperator() && boundLeft == boundRight; }
};

/// The tokens of a file, of which the last is End. They refer to `text`.
std::vector<Token> tokenize(std::string_view path, std::string_view text, Diagnostics& diagnostics);

/// Gives each `{` that is never closed a `}`, where the indentation shows that its block has ended.
void closeBraces(std::vector<Token>& tokens);

/// The text of the `///` lines, or of the `/** … */`, with which the space between two tokens ends.
std::string docComment(std::string_view space);

bool isKeyword(std::string_view word);

/// Whether `word` is one of the words, parted by spaces, in `list`.
bool isAmong(std::string_view word, std::string_view list);

} // namespace talus::syntax
