#include "frontend/syntax/Lexer.h"

#include "frontend/syntax/Unicode.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <optional>
#include <ranges>
#include <unordered_set>

namespace talus::syntax {
namespace {

TALUS_DIAGNOSTIC(SourceTooLarge, "this file is larger than {} MiB; split it into modules, or load its data with "
                                 "'readMatrix'");
TALUS_DIAGNOSTIC(SourceNotUtf8, "this file is not UTF-8 text; save it as UTF-8");
TALUS_DIAGNOSTIC(StrayCharacter, "the character {} cannot stand outside a string or a comment");
TALUS_DIAGNOSTIC(SingleQuotedString, "a string stands between double quotes, as in \"text\"");
TALUS_DIAGNOSTIC(UnterminatedComment, "this comment has no '*/' to end it");
TALUS_DIAGNOSTIC(UnterminatedString, "this string has no closing quote");
TALUS_DIAGNOSTIC(UnknownEscape, "invalid escape in a string; the escapes are \\n \\r \\t \\0 \\\\ \\\" \\' \\u{…} "
                                "and \\(…)");
TALUS_DIAGNOSTIC(TextBesideTripleQuote, "a multi-line string starts and ends with \"\"\" on lines without its text");
TALUS_DIAGNOSTIC(MalformedNumber, "'{}' is not a valid number");
TALUS_DIAGNOSTIC(NumberStartsWithPoint, "a number starts with a digit; write '0{}'");
TALUS_DIAGNOSTIC(StringsNestTooDeeply, "strings nest more than {} deep here");

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view tripleQuote = "\"\"\"";

constexpr std::string_view keywords =
    "_ as associatedtype break case catch class continue default defer deinit do else enum extension fallthrough false "
    "fileprivate for func guard if import in init inout internal is let nil operator precedencegroup private protocol "
    "public repeat rethrows return static struct subscript super switch throw throws true try typealias var where "
    "while";

bool isOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool isOperatorCharacter(char c) { return isOneOf(c, "/=-+*%<>!&|^~?"); }
bool isLineBreak(char c) { return c == '\n' || c == '\r'; }
bool isBlank(char c) { return isOneOf(c, " \t\v\f"); }

bool isDigit(char c, int base = 10) {
  if (base == 16 && isOneOf(c, "abcdefABCDEF")) return true;
  return c >= '0' && c < '0' + std::min(base, 10);
}

class Lexer {
public:
  Lexer(std::string_view path, std::string_view text, Diagnostics& diagnostics)
      : path(path), text(text), diagnostics(diagnostics) {
    if (text.starts_with(byteOrderMark)) position = lineStart = byteOrderMark.size();
  }

  std::vector<Token> run() {
    if (text.size() > largestSourceInMebibytes << 20U) {
      diagnostics.error(locationOf(position), SourceTooLarge, largestSourceInMebibytes);
    } else if (checkEncoding()) {
      tokens.reserve(text.size() / 3);
      if (startsWith("#!")) skipLine();
      for (skipTrivia(); !atEnd(); skipTrivia()) lexToken();
    }
    startsLine = true;
    add(TokenKind::End, position);
    return std::move(tokens);
  }

private:
  bool atEnd() const { return position >= text.size(); }
  char peek(size_t ahead = 0) const { return position + ahead < text.size() ? text[position + ahead] : '\0'; }
  bool startsWith(std::string_view prefix) const { return text.substr(position).starts_with(prefix); }
  bool atComment() const { return peek() == '/' && (peek(1) == '/' || peek(1) == '*'); }
  unsigned columnOf(size_t offset) const { return static_cast<unsigned>(offset - lineStart + 1); }
  Location locationOf(size_t offset) const { return Location::at(path, line, columnOf(offset)); }
  std::string_view since(size_t start) const { return text.substr(start, position - start); }

  /// Moves over one byte, or over one line break of any convention.
  void advance() {
    char passed = text[position++];
    if (!isLineBreak(passed)) return;
    if (passed == '\r' && peek() == '\n') ++position;
    ++line;
    lineStart = position;
  }

  bool checkEncoding() {
    size_t offset = position;
    while (offset < text.size()) {
      if (auto byte = static_cast<unsigned char>(text[offset]); byte != 0 && byte < 0x80) {
        ++offset;
        continue;
      }
      CodePoint next = decodeUtf8(text.substr(offset));
      if (next.length == 0 || next.value == 0) break;
      offset += next.length;
    }
    if (offset == text.size()) return true;
    while (position < offset) advance();
    diagnostics.error(locationOf(position), SourceNotUtf8);
    return false;
  }

  Token& add(TokenKind kind, size_t start) {
    Token token{.kind = kind, .text = since(start), .line = line, .column = columnOf(start), .startsLine = startsLine};
    token.start = start;
    token.end = position;
    token.boundLeft = start == lastTokenEnd && !tokens.empty() && !isOneOf(text[start - 1], "([{,;:");
    token.boundRight =
        !atEnd() && !isBlank(peek()) && !isLineBreak(peek()) && !isOneOf(peek(), ")]},;:") && !atComment();
    startsLine = false;
    lastTokenEnd = position;
    return tokens.emplace_back(token);
  }

  template <class... Arguments> void addError(size_t start, const DiagnosticKind& kind, const Arguments&... arguments) {
    if (line != lastErrorLine) diagnostics.error(locationOf(start), kind, arguments...);
    lastErrorLine = line;
    add(TokenKind::Error, start);
  }

  void skipLine() {
    while (!atEnd() && !isLineBreak(peek())) ++position;
  }

  void skipBlockComment() {
    Location opening = locationOf(position);
    unsigned depth = 0;
    do {
      if (atEnd()) {
        diagnostics.error(opening, UnterminatedComment);
        add(TokenKind::Error, position);
        return;
      }
      if (startsWith("/*") || startsWith("*/")) {
        depth += peek() == '/' ? 1 : -1;
        position += 2;
      } else {
        advance();
      }
    } while (depth > 0);
  }

  void skipTrivia() {
    unsigned firstLine = line;
    while (isBlank(peek()) || isLineBreak(peek()) || atComment()) {
      if (peek() != '/')
        advance();
      else if (peek(1) == '/')
        skipLine();
      else
        skipBlockComment();
    }
    startsLine |= line != firstLine;
  }

  bool atNameCharacter() const { return !atEnd() && isNameCharacter(decodeUtf8(text.substr(position)).value); }
  void skipCharacter() { position += decodeUtf8(text.substr(position)).length; }
  void skipName() {
    while (atNameCharacter()) skipCharacter();
  }

  void lexToken() {
    char first = peek();
    if (isDigit(first)) return lexNumber();
    if (first == '"') return lexString();
    if (first == '$' || atNameCharacter()) return lexName();
    if (first == '`') return lexQuotedName();
    if (isOperatorCharacter(first) || (first == '.' && peek(1) == '.')) return lexOperator();
    size_t start = position;
    if (first == '.' && isDigit(peek(1)) && (start != lastTokenEnd || isOneOf(text[start - 1], "([{,:=+-*/<"))) {
      ++position;
      skipDigits(10);
      return addError(start, NumberStartsWithPoint, since(start));
    }
    if (!isOneOf(first, "()[]{},:;.@#\\")) return lexStray();
    ++position;
    add(TokenKind::Punctuation, start);
  }

  void lexStray() {
    size_t start = position;
    char32_t value = decodeUtf8(text.substr(start)).value;
    skipCharacter();
    if (value == '\'') return addError(start, SingleQuotedString);
    char code[16];
    std::snprintf(code, sizeof code, "U+%04X", static_cast<unsigned>(value));
    bool isVisible = (value > ' ' && value < 0x7F) || value > 0xA0;
    addError(start, StrayCharacter, isVisible ? format("'{}' ({})", since(start), code) : code);
  }

  void lexName() {
    size_t start = position;
    skipCharacter();
    skipName();
    add(isKeyword(since(start)) ? TokenKind::Keyword : TokenKind::Identifier, start);
  }

  void lexQuotedName() {
    size_t start = position++;
    skipName();
    if (peek() != '`' || position == start + 1) {
      position = start;
      return lexStray();
    }
    ++position;
    Token& token = add(TokenKind::Identifier, start);
    token.text = token.text.substr(1, token.text.size() - 2);
  }

  void lexOperator() {
    size_t start = position;
    bool takesDots = peek() == '.';
    // `x!` and `x?` stand alone, so that `a!!`, `a!+1` and `[T?]?` read as they should.
    bool isSuffix = start == lastTokenEnd && isOneOf(peek(), "!?") && !isOneOf(text[start - 1], "([{,;:") &&
                    !startsWith("!=") && !startsWith("??");
    ++position;
    while (!isSuffix && !atComment() && (isOperatorCharacter(peek()) || (takesDots && peek() == '.'))) {
      if (since(start) == "..<" || since(start) == "...") break;
      ++position;
    }
    add(TokenKind::Operator, start);
  }

  bool skipDigits(int base) {
    if (!isDigit(peek(), base)) return false;
    while (isDigit(peek(), base) || peek() == '_') ++position;
    return true;
  }

  bool skipExponent(std::string_view letters) {
    if (!isOneOf(peek(), letters)) return false;
    size_t digits = isOneOf(peek(1), "+-") ? 2 : 1;
    if (!isDigit(peek(digits))) return false;
    position += digits;
    return skipDigits(10);
  }

  /// Moves over the fraction and the exponent, if there are any.
  bool skipFloatingPart(int base) {
    size_t integerEnd = position;
    if (peek() == '.' && isDigit(peek(1), base)) {
      ++position;
      skipDigits(base);
    }
    if (base == 10) return skipExponent("eE") || position != integerEnd;
    if (base == 16 && skipExponent("pP")) return true;
    position = integerEnd;
    return false;
  }

  void lexNumber() {
    size_t start = position;
    bool isTupleIndex = start == lastTokenEnd && tokens.back().is(".");
    int base = startsWith("0x") ? 16 : startsWith("0o") ? 8 : startsWith("0b") ? 2 : 10;
    if (base != 10) position += 2;
    bool hasDigits = skipDigits(base);
    bool isFloating = !isTupleIndex && skipFloatingPart(base);
    if (!hasDigits || atNameCharacter()) {
      skipName();
      return addError(start, MalformedNumber, since(start));
    }
    add(isFloating ? TokenKind::Floating : TokenKind::Integer, start);
  }

  /// Appends what the escape after a backslash stands for.
  bool lexEscape(std::string& value) {
    constexpr std::string_view letters = "nrt0\\\"'", meanings{"\n\r\t\0\\\"'", 7};
    if (size_t index = letters.find(peek()); index != std::string_view::npos) {
      value.push_back(meanings[index]);
      ++position;
      return true;
    }
    if (!startsWith("u{")) return false;
    position += 2;
    uint32_t code = 0;
    auto [end, error] = std::from_chars(text.data() + position, text.data() + text.size(), code, 16);
    position = end - text.data();
    if (error != std::errc() || peek() != '}' || !appendUtf8(value, code)) return false;
    ++position;
    return true;
  }

  /// Lexes from the `(` of an interpolation to its `)`.
  bool lexInterpolation(bool isMultiline) {
    unsigned depth = 0, firstLine = line;
    do {
      skipTrivia();
      if (atEnd() || (line != firstLine && !isMultiline)) return false;
      lexToken();
      depth += tokens.back().is("(") - tokens.back().is(")");
    } while (depth > 0);
    return true;
  }

  /// The blanks before the `"""` that closes the string being read, if it stands first on its line.
  std::optional<std::string_view> closingIndentation() const {
    size_t closer = position;
    while (closer < text.size() && !text.substr(closer).starts_with(tripleQuote))
      closer += text[closer] == '\\' ? 2 : 1;
    if (closer >= text.size()) return std::string_view();
    size_t start = closer;
    while (isBlank(text[start - 1])) --start;
    return isLineBreak(text[start - 1]) ? std::optional(text.substr(start, closer - start)) : std::nullopt;
  }

  /// Moves over a line break in a multi-line string, and over the indentation after it.
  void nextStringLine(std::string_view indentation) {
    advance();
    while (isBlank(peek()) && position - lineStart < indentation.size()) ++position;
  }

  void addText(std::string& value) {
    if (!value.empty()) add(TokenKind::Text, position).text = intern(value);
    value.clear();
  }

  /// Lexes up to the closing quote. False if there is none.
  bool lexStringContents(std::string_view quote, std::string_view indentation) {
    bool isMultiline = quote == tripleQuote;
    std::string value;
    while (!startsWith(quote)) {
      if (atEnd() || (isLineBreak(peek()) && !isMultiline)) return false;
      if (isLineBreak(peek())) {
        nextStringLine(indentation);
        if (!startsWith(quote)) value.push_back('\n');
      } else if (char next = text[position++]; next != '\\') {
        value.push_back(next);
      } else if (peek() == '(') {
        addText(value);
        if (!lexInterpolation(isMultiline)) return false;
      } else if (isMultiline && isLineBreak(peek())) {
        nextStringLine(indentation);
      } else if (size_t backslash = position - 1; !lexEscape(value)) {
        diagnostics.error(locationOf(backslash), UnknownEscape);
      }
    }
    addText(value);
    return true;
  }

  void lexString() {
    size_t start = position, firstToken = tokens.size();
    if (stringDepth == nestingLimit) {
      skipLine();
      return addError(start, StringsNestTooDeeply, nestingLimit);
    }
    Location opening = locationOf(start);
    std::string_view quote = startsWith(tripleQuote) ? tripleQuote : "\"", indentation;
    position += quote.size();
    add(TokenKind::OpenQuote, start);
    if (quote == tripleQuote) {
      std::optional<std::string_view> closing = closingIndentation();
      while (isBlank(peek())) ++position;
      if (closing && isLineBreak(peek()))
        nextStringLine(indentation = *closing);
      else
        diagnostics.error(opening, TextBesideTripleQuote);
    }
    ++stringDepth;
    bool isClosed = lexStringContents(quote, indentation);
    --stringDepth;
    if (isClosed) {
      position += quote.size();
      add(TokenKind::CloseQuote, position - quote.size());
      return;
    }
    if (opening.line() != lastErrorLine) diagnostics.error(opening, UnterminatedString);
    lastErrorLine = opening.line();
    tokens.resize(firstToken + 1);
    tokens.back().kind = TokenKind::Error;
  }

  std::string_view path, text;
  Diagnostics& diagnostics;
  std::vector<Token> tokens;
  size_t position = 0, lineStart = 0, lastTokenEnd = std::string_view::npos;
  unsigned line = 1, lastErrorLine = 0, stringDepth = 0;
  bool startsLine = true;
};

/// Sets each opening bracket's `closer`. A `}` drops any `(` and `[` that are still open inside its braces, so a
/// missing `)` does not unbalance the rest of the file.
void matchBrackets(std::vector<Token>& tokens) {
  std::vector<Token*> open;
  for (unsigned index = 0; index < tokens.size(); ++index) {
    Token& token = tokens[index];
    if (token.kind != TokenKind::Punctuation) continue;
    char bracket = token.text[0];
    if (isOneOf(bracket, "([{")) open.push_back(&token);
    if (!isOneOf(bracket, ")]}")) continue;
    while (bracket == '}' && !open.empty() && !open.back()->is("{")) open.pop_back();
    if (open.empty() || !open.back()->is(bracket == ')' ? "(" : bracket == ']' ? "[" : "{")) continue;
    open.back()->closer = index;
    open.pop_back();
  }
}

} // namespace

std::vector<Token> tokenize(std::string_view path, std::string_view text, Diagnostics& diagnostics) {
  std::vector<Token> tokens = Lexer(path, text, diagnostics).run();
  matchBrackets(tokens);
  return tokens;
}

void closeBraces(std::vector<Token>& tokens) {
  int missing = 0;
  for (const Token& token : tokens) missing += token.is("{") - token.is("}");
  if (missing <= 0) return;
  std::vector<Token> repaired;
  // For each open brace, the column at which its statement starts.
  std::vector<unsigned> open;
  unsigned statement = 1;
  for (const Token& token : tokens) {
    bool continues = !repaired.empty() && (repaired.back().is(",") || repaired.back().is("(") || token.isInfix() ||
                                           (token.is(token.text) && isAmong(token.text, ". ) ] { else where")));
    bool startsStatement = token.kind == TokenKind::End || (token.startsLine && !continues);
    bool mayAlign = token.is("}") || token.is("case") || token.is("default");
    for (; startsStatement && missing > 0 && !open.empty(); --missing, open.pop_back()) {
      if (token.kind != TokenKind::End && token.column + mayAlign > open.back()) break;
      Token& brace = repaired.emplace_back(token);
      brace.kind = TokenKind::Punctuation;
      brace.text = "}";
      brace.end = brace.start;
    }
    if (startsStatement) statement = token.column;
    if (token.is("{")) open.push_back(statement);
    if (token.is("}") && !open.empty()) open.pop_back();
    repaired.push_back(token);
  }
  for (Token& token : repaired) token.closer = 0;
  tokens = std::move(repaired);
  matchBrackets(tokens);
}

std::string docComment(std::string_view space) {
  std::string comment;
  bool isInBlock = false;
  while (!space.empty()) {
    std::string_view line = space.substr(0, space.find_first_of("\r\n"));
    space.remove_prefix(line.size());
    bool isLast = space.empty();
    space.remove_prefix(space.starts_with("\r\n") ? 2 : !isLast);
    auto drop = [&](std::string_view prefix) {
      return line.starts_with(prefix) && (line.remove_prefix(prefix.size()), true);
    };
    while (drop(" ") || drop("\t") || drop(byteOrderMark)) {
    }
    if (!isInBlock && !line.starts_with("/**/") && drop("/**")) {
      comment.clear();
      isInBlock = true;
    } else if (isInBlock) {
      if (!line.starts_with("*/")) drop("*");
    } else if (line.starts_with("////") || !drop("///")) {
      // A blank line or a plain comment parts what is above it from the declaration.
      if (!isLast) comment.clear();
      continue;
    }
    if (size_t end = line.find("*/"); isInBlock && end != line.npos) {
      line = line.substr(0, end);
      isInBlock = false;
    }
    drop(" ");
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (!line.empty() || !comment.empty()) comment.append(line).push_back('\n');
  }
  comment.erase(comment.find_last_not_of('\n') + 1);
  return comment;
}

bool isKeyword(std::string_view word) {
  static const auto table = [] {
    std::unordered_set<std::string_view> words;
    for (auto each : std::views::split(keywords, ' ')) words.emplace(each.begin(), each.end());
    return words;
  }();
  return table.contains(word);
}

bool isAmong(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

} // namespace talus::syntax
