#include "format/Pieces.h"

#include "frontend/syntax/Marks.h"

#include <llvm/Support/Unicode.h>

#include <algorithm>
#include <utility>

namespace talus::layout {
namespace {

using syntax::isAmong;
using syntax::Role;
using syntax::Token;
using syntax::TokenKind;

constexpr std::string_view blanks = " \t\v\f";
constexpr std::string_view tripleQuote = "\"\"\"";

/// With no byte order mark, and with `\n` for each kind of line break. No token changes its line or its column.
std::string withPlainLines(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i)
    if (!text.substr(i).starts_with("\r\n")) plain.push_back(text[i] == '\r' ? '\n' : text[i]);
  return plain;
}

/// Takes up to `indentation` blanks off each line but the first.
std::string dedented(std::string_view text, size_t indentation, bool trimsEnds) {
  std::string result;
  while (true) {
    size_t end = text.find('\n');
    std::string_view line = text.substr(0, end);
    result += trimsEnds ? line.substr(0, line.find_last_not_of(blanks) + 1) : line;
    if (end == std::string_view::npos) return result;
    result += '\n';
    text.remove_prefix(end + 1);
    text.remove_prefix(std::min(indentation, text.find_first_not_of(blanks)));
  }
}

void setBytes(Text& text, std::string bytes) {
  text.bytes = std::move(bytes);
  text.width = widthOf(std::string_view(text.bytes).substr(0, text.bytes.find('\n')));
}

class Reader {
public:
  Reader(std::string_view text, const std::vector<Token>& tokens, const std::vector<syntax::Mark>& marks)
      : text(text), tokens(tokens), marks(marks) {
    for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
      lineStarts.push_back(at + 1);
  }

  Pieces run() {
    for (size_t index = 0; index < tokens.size(); ++index) {
      const Token& token = tokens[index];
      if (token.is(";")) {
        pieces.back().hadSemicolon = true;
      } else if (token.kind == TokenKind::OpenQuote) {
        index = closingQuote(index);
        addString(offsetOf(token), offsetOf(tokens[index]) + tokens[index].text.size());
      } else {
        addToken(token);
      }
    }
    return std::move(pieces);
  }

private:
  size_t offsetOf(const auto& place) const { return lineStarts[place.line - 1] + place.column - 1; }

  /// The number of blanks that start the line of `offset`.
  size_t indentationAt(size_t offset) const {
    size_t start = *(std::ranges::upper_bound(lineStarts, offset) - 1);
    return text.find_first_not_of(blanks, start) - start;
  }

  size_t closingQuote(size_t index) const {
    for (int depth = 0;; ++index) {
      depth += (tokens[index].kind == TokenKind::OpenQuote) - (tokens[index].kind == TokenKind::CloseQuote);
      if (depth == 0) return index;
    }
  }

  size_t endOfComment(size_t start) const {
    if (text[start + 1] != '*') return std::min(text.find('\n', start), text.size());
    size_t end = start;
    int depth = 0;
    do {
      int change = text.substr(end).starts_with("/*") - text.substr(end).starts_with("*/");
      depth += change;
      end += change ? 2 : 1;
    } while (depth > 0);
    return end;
  }

  /// Between two pieces there are only blanks, semicolons, comments and the file's `#!` line.
  void readGap(Piece& piece, size_t end) {
    while (position < end) {
      if (text[position] != '/' && text[position] != '#') {
        if (text[position++] == '\n') piece.breaks = std::min(piece.breaks + 1, 2U);
        continue;
      }
      size_t start = std::exchange(position, endOfComment(position));
      Text& comment = piece.comments.emplace_back();
      setBytes(comment, dedented(text.substr(start, position - start), indentationAt(start), true));
      comment.breaks = std::exchange(piece.breaks, 0);
    }
    // To the parser, a comment of several lines is a line break.
    for (size_t i = 0; i < piece.comments.size(); ++i) {
      Text& next = i + 1 < piece.comments.size() ? piece.comments[i + 1] : piece;
      if (piece.comments[i].hasLines()) next.breaks = std::max(next.breaks, 1U);
    }
  }

  Piece& start(size_t offset) {
    Piece& piece = pieces.emplace_back();
    readGap(piece, offset);
    piece.parent = open.back();
    piece.depth = open.size() - 1;
    for (; nextMark < marks.size() && offsetOf(marks[nextMark]) <= offset; ++nextMark) {
      const syntax::Mark& mark = marks[nextMark];
      if (offsetOf(mark) != offset) continue;
      switch (mark.role) {
      case Role::Item: piece.startsItem = true; break;
      case Role::Case: piece.startsCase = true; break;
      case Role::Closure: piece.opensClosure = true; break;
      case Role::Operand: piece.startsOperand = true; break;
      case Role::Infix: piece.precedence = mark.precedence; break;
      case Role::Remainder: break;
      }
    }
    return piece;
  }

  void addString(size_t offset, size_t end) {
    Piece& piece = start(offset);
    piece.kind = Kind::Word;
    position = end;
    std::string_view literal = text.substr(offset, end - offset);
    // The closing quotes say how much of each line is indentation, unless there are others before them.
    piece.isRigid = !literal.starts_with(tripleQuote) || literal.find(tripleQuote, 3) != literal.size() - 3;
    setBytes(piece, dedented(literal, piece.isRigid ? 0 : indentationAt(end - 1), false));
  }

  void addToken(const Token& token) {
    size_t offset = offsetOf(token);
    size_t end = offset + token.text.size() + (token.isName() && text[offset] == '`' ? 2 : 0);
    do {
      Piece& piece = start(offset);
      position = nextMark < marks.size() ? std::min(end, offsetOf(marks[nextMark])) : end;
      setBytes(piece, std::string(text.substr(offset, position - offset)));
      piece.kind = kindOf(token, piece, pieces[pieces.size() - 2]);
      matchBracket();
      offset = position;
    } while (offset < end);
  }

  static Kind kindOf(const Token& token, const Piece& piece, const Piece& previous) {
    std::string_view spelling = piece.bytes;
    if (token.kind == TokenKind::End) return Kind::Edge;
    if (previous.kind == Kind::Dot || previous.kind == Kind::At) return Kind::Word;
    if (piece.precedence) return Kind::Infix;
    if (token.kind == TokenKind::Keyword)
      return isAmong(spelling, "init subscript true false nil _") ? Kind::Word : Kind::Keyword;
    if (token.isOperator()) {
      if (piece.startsOperand) return Kind::Prefix;
      // An operator's name in its declaration is spaced as a keyword is.
      if (previous.is("func")) return Kind::Keyword;
      if (isAmong(spelling, "= -> == &")) return Kind::Infix;
      return spelling == "<" ? Kind::Open : spelling == ">" ? Kind::Close : Kind::Postfix;
    }
    if (token.kind != TokenKind::Punctuation) return Kind::Word;
    if (isAmong(spelling, "( [ {")) return Kind::Open;
    if (isAmong(spelling, ") ] }")) return Kind::Close;
    return spelling == "," ? Kind::Comma : spelling == ":" ? Kind::Colon : spelling == "." ? Kind::Dot : Kind::At;
  }

  void matchBracket() {
    size_t index = pieces.size() - 1;
    Piece& piece = pieces.back();
    if (piece.kind == Kind::Open) open.push_back(index);
    if (piece.kind != Kind::Close && piece.kind != Kind::Edge) return;
    if ((piece.kind == Kind::Edge) != (open.size() == 1)) internalError("the formatter cannot match the brackets");
    Piece& opener = pieces[open.back()];
    opener.partner = index;
    piece.partner = open.back();
    piece.parent = opener.parent;
    piece.depth = opener.depth;
    open.pop_back();
  }

  std::string_view text;
  const std::vector<Token>& tokens;
  const std::vector<syntax::Mark>& marks;
  std::vector<size_t> lineStarts{0};
  Pieces pieces{Piece()};
  std::vector<size_t> open{0};
  size_t position = 0, nextMark = 0;
};

/// Whether the colon is one of those in `f(_:at:)`.
bool isInCompoundName(const Pieces& pieces, size_t colon) {
  const Piece& opener = pieces[pieces[colon].parent];
  return opener.is("(") && pieces[opener.partner - 1].kind == Kind::Colon;
}

/// `a..<b` has no spaces. If it needs one on either side, it must have both.
bool isTightRange(const Pieces& pieces, size_t index) {
  if (!pieces[index].isRange()) return false;
  auto isParted = [](const Piece& piece) { return piece.startsLine() || !piece.comments.empty(); };
  const Piece& next = pieces[index + 1];
  return !isParted(pieces[index]) && !isParted(next) && next.kind != Kind::Dot && !next.bytes.starts_with('.');
}

} // namespace

bool Piece::startsLine() const { return breaks != 0 || std::ranges::any_of(comments, &Text::breaks); }

std::optional<Pieces> readPieces(std::string_view path, std::string_view text, Diagnostics& diagnostics) {
  unsigned earlierErrors = diagnostics.errorCount();
  std::vector<Token> tokens = syntax::tokenize(path, text, diagnostics);
  std::vector<syntax::Mark> marks = syntax::findMarks(path, tokens, diagnostics);
  if (diagnostics.errorCount() != earlierErrors) return std::nullopt;
  return Reader(withPlainLines(text), tokens, marks).run();
}

bool isApplied(const Pieces& pieces, size_t index) {
  const Piece &previous = pieces[index - 1], &piece = pieces[index];
  if (piece.startsOperand || piece.startsItem) return false;
  bool isAccess = previous.kind == Kind::Keyword && isAmong(previous.bytes, "public private internal fileprivate");
  return previous.endsOperand() || isAccess;
}

bool isSpaced(const Pieces& pieces, size_t index) {
  const Piece &previous = pieces[index - 1], &piece = pieces[index];
  if (piece.is("}")) return !previous.is("{");
  if (previous.kind == Kind::Open) return previous.is("{");
  if (piece.startsItem || piece.startsCase) return true;
  if (previous.kind == Kind::Prefix || previous.kind == Kind::Dot || previous.kind == Kind::At) return false;
  if (isTightRange(pieces, index) || isTightRange(pieces, index - 1)) return false;
  if (previous.kind == Kind::Colon && isInCompoundName(pieces, index - 1)) return false;
  switch (piece.kind) {
  case Kind::Open: return piece.is("{") || !isApplied(pieces, index);
  case Kind::Dot: return !previous.endsOperand();
  case Kind::Postfix:
  case Kind::Close:
  case Kind::Comma:
  case Kind::Colon:
  case Kind::Edge: return false;
  case Kind::Word:
  case Kind::Keyword:
  case Kind::Prefix:
  case Kind::Infix:
  case Kind::At: break;
  }
  return true;
}

bool needsSemicolon(const Pieces& pieces, size_t index) {
  const Piece& piece = pieces[index];
  if (!piece.hadSemicolon || piece.kind == Kind::Open || piece.kind == Kind::Edge) return false;
  const Piece& next = pieces[index + 1];
  // It may be the only statement of a case.
  if (piece.kind == Kind::Colon) return !next.startsItem;
  if (!next.startsItem) return false;
  // Without it, these would join the two statements even across a line break.
  return !next.startsLine() || piece.is("return") || next.is("{") || next.kind == Kind::Dot;
}

size_t widthOf(std::string_view line) {
  if (std::ranges::all_of(line, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; })) return line.size();
  int width = llvm::sys::unicode::columnWidthUTF8(line);
  return width < 0 ? line.size() : static_cast<size_t>(width);
}

} // namespace talus::layout
