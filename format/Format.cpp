// Prints pieces, line by line. The text depends only on the pieces and their line breaks, and breaks are added until a
// printing needs no more. So formatting the result again changes nothing.
#include "format/Format.h"

#include "format/LineBreaks.h"

#include <algorithm>

namespace talus::layout {
namespace {

struct Line {
  size_t indent = 0;
  /// Without the indentation.
  std::string code;
  /// The column after the code.
  size_t end = 0;
  /// A `//` comment after the code.
  const Text* comment = nullptr;

  /// Differs from `indent` after a string of several lines.
  size_t lastIndent() const {
    size_t start = code.rfind('\n') + 1;
    return start ? code.find_first_not_of(" \t", start) - start : indent;
  }
};

/// The indentations inside a pair of brackets.
struct Frame {
  size_t opener = 0;
  size_t closer = 0;
  /// Of a statement or an element.
  size_t content = 0;
  /// Of the statement at hand.
  size_t item = 0;
  /// Of the last line that started directly in these brackets. Until there is one, that of the brackets around them.
  size_t line = 0;
  /// Of the conditions of the `if`, `guard` or `while` at hand; else 0.
  size_t conditions = 0;
  /// For each `?` that awaits its `:`, the indentation of a line that starts with that; 0 for the usual one.
  std::vector<size_t> choices;
};

class Printer {
public:
  explicit Printer(Pieces& pieces) : pieces(pieces) {}

  /// False if it added line breaks, and must run again.
  bool run() {
    for (size_t i = 1; i < pieces.size(); ++i) {
      bool startsLine = i == 1 || pieces[i].startsLine();
      size_t indent = startsLine ? indentOf(i) : lines.back().indent;
      printComments(i, indent);
      if (pieces[i].kind == Kind::Edge) break;
      size_t column = columnOf(i, indent);
      if (startsLine) {
        noteLine(i, indent);
        fitLine(i, column);
      }
      noteAlignment(i, column);
      print(pieces[i], indent, column, pieces[i].isRigid ? 0 : indent + (startsLine ? 0 : indentStep));
      if (needsSemicolon(pieces, i)) append(";");
      if (pieces[i].kind == Kind::Open) open(i);
      if (pieces[i].kind == Kind::Close) frames.pop_back();
    }
    return !addedBreaks;
  }

  std::string text() const {
    std::string text;
    for (size_t first = 0, end = 0; first < lines.size(); first = end) {
      // The comments of neighbouring lines start in one column, if all then fit.
      size_t column = 0, widest = 0;
      for (; end < lines.size() && lines[end].comment && lines[end].indent == lines[first].indent; ++end) {
        column = std::max(column, lines[end].end);
        widest = std::max(widest, lines[end].comment->width);
      }
      if (column + commentGap + widest > lineLimit) column = 0;
      end = std::max(end, first + 1);
      for (const Line& line : std::span(lines).subspan(first, end - first)) {
        text.append(line.indent, ' ').append(line.code);
        if (line.comment) text.append(std::max(column, line.end) - line.end + commentGap, ' ') += line.comment->bytes;
        text += '\n';
      }
    }
    return text;
  }

private:
  static constexpr size_t commentGap = 2;

  bool holdsStatements(const Frame& frame) const { return frame.opener == 0 || pieces[frame.opener].is("{"); }

  bool endsAttribute(size_t index) const {
    if (pieces[index].is(")")) index = pieces[index].partner - 1;
    return index > 0 && pieces[index - 1].kind == Kind::At;
  }

  size_t indentOf(size_t index) const {
    const Frame& frame = frames.back();
    const Piece &previous = pieces[index - 1], &piece = pieces[index];
    if (piece.kind == Kind::Close || piece.kind == Kind::Edge || piece.startsCase) return frame.closer;
    if (piece.startsItem || index - 1 == frame.opener) return frame.content;
    if (piece.kind == Kind::Dot && previous.kind == Kind::Close && previous.startsLine()) return frame.line;
    if (piece.precedence && piece.is(":") && frame.choices.back()) return frame.choices.back();
    if (holdsStatements(frame)) {
      if (previous.kind == Kind::Comma && frame.conditions) return frame.conditions;
      bool isLevel = endsAttribute(index - 1) || piece.is("else") || piece.is("while") || piece.opensBlock();
      return frame.item + (isLevel ? 0 : indentStep);
    }
    bool isGrouping = pieces[frame.opener].is("(") && !isApplied(pieces, frame.opener);
    return frame.content + (previous.kind == Kind::Comma || isGrouping ? 0 : indentStep);
  }

  void noteLine(size_t index, size_t indent) {
    const Piece& piece = pieces[index];
    Frame& frame = frames.back();
    frame.line = indent;
    if (piece.startsItem || piece.startsCase || piece.is("if") || piece.is("switch")) frame.item = indent;
  }

  /// Notes the columns under which further lines align:
  ///
  ///   guard let a = f(),             let a = isReady ? first
  ///         let b = g()                              : second
  void noteAlignment(size_t index, size_t column) {
    const Piece& piece = pieces[index];
    Frame& frame = frames.back();
    if (piece.startsItem || piece.startsCase) frame.conditions = 0;
    if ((piece.is("if") || piece.is("guard") || piece.is("while")) && column <= alignmentLimit)
      frame.conditions = column + piece.width + 1;
    if (piece.precedence && piece.is(":")) frame.choices.pop_back();
    if (!piece.precedence || !piece.is("?")) return;
    // In a chain of choices, each `:` stands under the one before.
    bool isChained = !piece.startsLine() && lines.back().code.starts_with(": ");
    frame.choices.push_back(isChained ? lines.back().indent : column <= alignmentLimit ? column : 0);
  }

  void open(size_t index) {
    const Frame& outer = frames.back();
    size_t base = pieces[index].opensBlock() && holdsStatements(outer) ? outer.item : outer.line;
    bool hangs = pieces[index].is("{") || pieces[index + 1].startsLine();
    size_t content = hangs ? base + indentStep : lines.back().end;
    frames.push_back({.opener = index, .closer = base, .content = content, .item = content, .line = base});
  }

  /// Whether a space parts the piece from the comment before it.
  static bool isSpacedFromComment(const Piece& piece) {
    return piece.is("}") || (piece.kind != Kind::Close && piece.kind != Kind::Comma && piece.kind != Kind::Colon);
  }
  bool isCommentSpaced(size_t index, const Text& comment) const {
    const Piece& previous = pieces[index - 1];
    return &comment != &pieces[index].comments.front() || previous.kind != Kind::Open || previous.is("{");
  }
  bool isSpacedInLine(size_t index) const {
    return pieces[index].comments.empty() ? isSpaced(pieces, index) : isSpacedFromComment(pieces[index]);
  }

  size_t columnOf(size_t index, size_t indent) const {
    return lines.empty() || pieces[index].breaks ? indent : lines.back().end + isSpacedInLine(index);
  }

  void printComments(size_t index, size_t indent) {
    if (pieces[index].kind == Kind::Close) indent = frames.back().content;
    for (const Text& comment : pieces[index].comments) {
      if (lines.empty() || comment.breaks)
        print(comment, indent, indent, indent);
      else if (comment.bytes.starts_with("//"))
        lines.back().comment = &comment;
      else
        print(comment, indent, lines.back().end + isCommentSpaced(index, comment), lines.back().lastIndent());
    }
  }

  void append(std::string_view bytes) {
    lines.back().code += bytes;
    lines.back().end += widthOf(bytes);
  }

  /// `innerIndent` is that of the text's own further lines.
  void print(const Text& text, size_t indent, size_t column, size_t innerIndent) {
    if (text.breaks == 2 && !lines.empty()) lines.emplace_back();
    if (text.breaks || lines.empty()) lines.push_back({.indent = indent, .end = indent});
    append(std::string(column - lines.back().end, ' '));
    std::string_view rest = text.bytes;
    for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      lines.back().code += rest.substr(0, end + 1);
      lines.back().end = 0;
      rest.remove_prefix(end + 1);
      if (!rest.starts_with('\n')) append(std::string(innerIndent, ' '));
    }
    append(rest);
  }

  /// The columns of a line's pieces, up to the first that passes the limit. Empty if none does.
  std::vector<size_t> overflow(size_t first, size_t column) const {
    std::vector<size_t> columns;
    for (size_t i = first;; ++i) {
      columns.push_back(column);
      column += pieces[i].width + needsSemicolon(pieces, i);
      if (column > lineLimit) return columns;
      const Piece& next = pieces[i + 1];
      if (pieces[i].hasLines() || next.startsLine() || next.kind == Kind::Edge) return {};
      for (const Text& comment : next.comments) column += comment.width + isCommentSpaced(i + 1, comment);
      column += isSpacedInLine(i + 1);
    }
  }

  void fitLine(size_t first, size_t column) {
    const Frame& frame = frames.back();
    bool isAligned = !holdsStatements(frame) && !pieces[frame.opener + 1].startsLine();
    for (std::vector<size_t> columns; !(columns = overflow(first, column)).empty(); addedBreaks = true) {
      if ((!isAligned || frame.content <= alignmentLimit) && wrapLine(pieces, first, columns)) continue;
      size_t hanging = frame.closer + indentStep;
      if (isAligned && hanging < frame.content && hanging + pieces[first + columns.size() - 1].width < lineLimit) {
        hang(pieces, frame.opener);
        addedBreaks = true;
      }
      return;
    }
  }

  Pieces& pieces;
  std::vector<Frame> frames{Frame()};
  std::vector<Line> lines;
  bool addedBreaks = false;
};

bool meansTheSame(const Piece& a, const Piece& b) {
  auto meaning = [](const Piece& piece) {
    return std::tie(piece.bytes, piece.kind, piece.precedence, piece.startsItem, piece.startsCase, piece.opensClosure);
  };
  return meaning(a) == meaning(b) && std::ranges::equal(a.comments, b.comments, {}, &Text::bytes, &Text::bytes);
}

std::string printUntilSettled(Pieces& pieces) {
  while (true) {
    settleBreaks(pieces);
    Printer printer(pieces);
    if (printer.run()) return printer.text();
  }
}

} // namespace
} // namespace talus::layout

std::optional<std::string> talus::formatSource(std::string_view path, std::string_view text, Diagnostics& diagnostics) {
  std::optional<layout::Pieces> pieces = layout::readPieces(path, text, diagnostics);
  if (!pieces) {
    diagnostics.addSource(path, std::string(text));
    return std::nullopt;
  }
  std::string result = layout::printUntilSettled(*pieces);
  if (result == text) return result;
  Diagnostics faults;
  std::optional<layout::Pieces> again = layout::readPieces(path, result, faults);
  if (!again || !std::ranges::equal(*pieces, *again, layout::meansTheSame))
    internalError(format("formatting would change the meaning of '{}'", path));
  return result;
}
