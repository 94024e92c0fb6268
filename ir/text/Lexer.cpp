#include "ir/text/Lexer.h"

#include "ir/text/Syntax.h"

#include <charconv>

namespace talus::text {
namespace {

TALUS_DIAGNOSTIC(TilUnexpectedCharacter, "unexpected character {} in TIL");
TALUS_DIAGNOSTIC(TilUnterminatedString, "this string has no closing quote");

class Lexer {
public:
  Lexer(std::string_view text, std::string_view file, Diagnostics& diagnostics)
      : text(text), file(file), diagnostics(diagnostics) {
    if (this->text.starts_with("\xEF\xBB\xBF")) this->text.remove_prefix(3);
  }

  Token next() {
    skipWhile([](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    if (text.substr(position).starts_with("//")) skipWhile([](char c) { return c != '\n'; });
    start = position;
    TokenKind kind = scan();
    Token token{kind, text.substr(start, position - start), line, column()};
    if (kind == TokenKind::Newline) {
      ++line;
      lineStart = position;
    }
    return token;
  }

private:
  char peek() const { return position < text.size() ? text[position] : '\0'; }
  unsigned column() const { return static_cast<unsigned>(start - lineStart + 1); }

  bool accept(char c) {
    if (position == text.size() || text[position] != c) return false;
    ++position;
    return true;
  }

  void skipWhile(bool (*test)(char)) {
    while (position < text.size() && test(text[position])) ++position;
  }

  template <class... Arguments> [[noreturn]] void fail(const DiagnosticKind& kind, const Arguments&... arguments) {
    diagnostics.error(Location::at(file, line, column()), kind, arguments...);
    throw SyntaxError();
  }

  void scanStringTail() {
    while (!accept('"')) {
      accept('\\');
      if (position == text.size() || peek() == '\n') fail(TilUnterminatedString);
      ++position;
    }
  }

  void scanName(bool (*isNameByte)(char)) {
    if (accept('"')) return scanStringTail();
    skipWhile(isNameByte);
    if (position == start + 1) fail(TilUnexpectedCharacter, quoted(text.substr(start, 1)));
  }

  void scanNumberTail() {
    // In a path, `.0.1` is two steps.
    if (start > 0 && text[start - 1] == '.') return skipWhile(isDigit);
    while (isWordByte(peek()) || peek() == '.' || ((peek() == '-' || peek() == '+') && text[position - 1] == 'e'))
      ++position;
  }

  TokenKind scan() {
    if (position == text.size()) return TokenKind::End;
    char first = text[position++];
    switch (first) {
    case '\n': return TokenKind::Newline;
    case '"': scanStringTail(); return TokenKind::String;
    case '@': scanName([](char c) { return isWordByte(c) || c == '.'; }); return TokenKind::Symbol;
    case '$': scanName([](char c) { return isWordByte(c) || c == '.' || c == '#'; }); return TokenKind::Nominal;
    case '%':
      scanName(isWordByte);
      if (accept('#')) skipWhile(isDigit);
      return TokenKind::Value;
    default: break;
    }
    if (std::string_view("()[]{}<>,:=.").find(first) != std::string_view::npos || (first == '-' && accept('>')))
      return TokenKind::Punctuation;
    if (first == '-' || isDigit(first)) {
      scanNumberTail();
      return TokenKind::Number;
    }
    if (!isWordByte(first)) fail(TilUnexpectedCharacter, quoted(text.substr(start, 1)));
    skipWhile(isWordByte);
    return TokenKind::Word;
  }

  std::string_view text;
  std::string_view file;
  Diagnostics& diagnostics;
  size_t position = 0;
  size_t start = 0;
  size_t lineStart = 0;
  unsigned line = 1;
};

/// `text` starts after an opening quote, and holds the closing one.
std::string unescaped(std::string_view text) {
  std::string result;
  for (size_t i = 0; text[i] != '"'; ++i) {
    if (text[i] != '\\') {
      result += text[i];
      continue;
    }
    char escape = text[++i];
    uint8_t byte = 0;
    std::string_view digits = text.substr(i + 1, 2);
    if (escape == 'x' && std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      result += static_cast<char>(byte);
      i += 2;
    } else {
      result += escape == 'n' ? '\n' : escape == 't' ? '\t' : escape;
    }
  }
  return result;
}

} // namespace

std::string Token::content() const {
  bool hasSigil = kind == TokenKind::Value || kind == TokenKind::Symbol || kind == TokenKind::Nominal;
  std::string_view rest = spelling.substr(hasSigil ? 1 : 0);
  if (rest.starts_with('"')) return unescaped(rest.substr(1));
  return std::string(kind == TokenKind::Value ? rest.substr(0, rest.find('#')) : rest);
}

std::vector<Token> tokenize(std::string_view text, std::string_view file, Diagnostics& diagnostics) {
  Lexer lexer(text, file, diagnostics);
  std::vector<Token> tokens;
  do tokens.push_back(lexer.next());
  while (tokens.back().kind != TokenKind::End);
  return tokens;
}

} // namespace talus::text
