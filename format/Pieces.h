// A file as the formatter sees it: its tokens, each with its role and with the comments and line breaks before it.
#pragma once

#include "support/Diagnostics.h"

#include <optional>

namespace talus::layout {

/// Text that is copied as it is. If it has several lines, those after the first have lost their indentation.
struct Text {
  std::string bytes;
  /// The line breaks just before it. 2 makes a blank line.
  unsigned breaks = 0;
  /// The columns that its first line takes.
  size_t width = 0;

  bool hasLines() const { return bytes.find('\n') != std::string::npos; }
};

enum class Kind : uint8_t { Word, Keyword, Prefix, Infix, Postfix, Open, Close, Comma, Colon, Dot, At, Edge };

/// A token, or a whole string literal. The angle brackets of generics are of the kinds Open and Close. Semicolons are
/// not pieces.
struct Piece : Text {
  Kind kind = Kind::Edge;
  std::vector<Text> comments;
  /// Of an Infix in an expression, as the parser gave it; else 0.
  int precedence = 0;
  bool startsItem = false, startsCase = false, startsOperand = false, opensClosure = false;
  bool hadSemicolon = false;
  /// A string whose lines keep their indentation.
  bool isRigid = false;
  /// The index of a bracket's other half, and that of the opening bracket around this piece.
  size_t partner = 0, parent = 0;
  /// The number of brackets around it.
  size_t depth = 0;

  bool is(std::string_view spelling) const { return kind != Kind::Word && bytes == spelling; }
  bool opensBlock() const { return is("{") && !opensClosure; }
  bool endsOperand() const { return kind == Kind::Word || kind == Kind::Postfix || kind == Kind::Close; }
  bool isRange() const { return kind == Kind::Infix && bytes.starts_with('.'); }
  bool startsLine() const;
};

/// The first and the last are empty, of the kind Edge, and are each other's partners.
using Pieces = std::vector<Piece>;

/// Gives nothing if it reported a syntax error.
std::optional<Pieces> readPieces(std::string_view path, std::string_view text, Diagnostics& diagnostics);

/// Whether a space stands before a piece that follows another on its line.
bool isSpaced(const Pieces& pieces, size_t index);
/// Whether the `(` or `[` at `index` belongs to what stands before it, as in a call, a subscript or a signature.
bool isApplied(const Pieces& pieces, size_t index);
/// Whether a semicolon is written after the piece.
bool needsSemicolon(const Pieces& pieces, size_t index);

size_t widthOf(std::string_view line);

} // namespace talus::layout
