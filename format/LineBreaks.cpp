#include "format/LineBreaks.h"

#include <algorithm>

namespace talus::layout {
namespace {

/// The first thing in the gap before a piece: a comment, or else the piece.
Text& firstOf(Piece& piece) { return piece.comments.empty() ? piece : piece.comments.front(); }

void breakBefore(Piece& piece) {
  if (piece.kind == Kind::Close)
    piece.breaks = 1;
  else if (!piece.startsLine())
    firstOf(piece).breaks = 1;
}

/// The next piece that is not inside a bracket that opens at `index`.
size_t after(const Pieces& pieces, size_t index) {
  return (pieces[index].kind == Kind::Open ? pieces[index].partner : index) + 1;
}

/// Whether the `{` belongs at the end of the line before it.
bool endsHeader(const Pieces& pieces, size_t brace) {
  const Piece &piece = pieces[brace], &next = pieces[piece.partner + 1];
  if (piece.opensClosure) return !piece.startsItem && pieces[brace - 1].endsOperand();
  // In `f(switch x { … }, y)` on one line, the braces would read as a trailing closure.
  return next.kind != Kind::Comma && next.kind != Kind::Infix && !next.is("where") &&
         (next.startsLine() || !next.is("{"));
}

void removeNeedlessBreaks(Pieces& pieces) {
  for (size_t i = 1; i < pieces.size(); ++i) {
    Piece& piece = pieces[i];
    bool followsOpener = pieces[i - 1].kind == Kind::Open;
    if (piece.comments.empty() && (piece.is("{") ? endsHeader(pieces, i) : followsOpener && piece.kind == Kind::Close))
      piece.breaks = 0;
    if (followsOpener) {
      auto comment = std::ranges::find_if(piece.comments, &Text::breaks);
      Text& first = comment == piece.comments.end() ? piece : *comment;
      first.breaks = std::min(first.breaks, 1U);
    }
    if (piece.kind == Kind::Close) piece.breaks = std::min(piece.breaks, 1U);
  }
}

bool spansLines(const Pieces& pieces, size_t first, size_t end) {
  for (size_t i = first; i < end; ++i)
    if (pieces[i].startsLine() || pieces[i].hasLines()) return true;
  return false;
}

/// Gives each statement in the braces a line. Only a case's body of one line may stay behind its label.
void expand(Pieces& pieces, size_t opener) {
  size_t closer = pieces[opener].partner;
  if (closer == opener + 1 && pieces[closer].comments.empty()) return;
  for (size_t i = opener + 1; i < closer; i = after(pieces, i)) {
    if (!pieces[i].startsItem && !pieces[i].startsCase) continue;
    if (pieces[i].startsItem && pieces[i - 1].kind == Kind::Colon) {
      size_t end = after(pieces, i);
      while (end < closer && !pieces[end].startsCase && !pieces[end].startsItem) end = after(pieces, end);
      if (!pieces[end].startsItem && !spansLines(pieces, i, end)) continue;
    }
    breakBefore(pieces[i]);
  }
  if (opener != 0) breakBefore(pieces[closer]);
}

/// If one block of a statement takes several lines then all do, and each `else` follows its `}`.
void expandSiblings(Pieces& pieces, size_t opener) {
  std::vector<size_t> blocks;
  auto isExpanded = [&](size_t block) { return pieces[pieces[block].partner].startsLine(); };
  for (size_t i = opener + 1; i <= pieces[opener].partner; i = after(pieces, i)) {
    if (pieces[i].opensBlock()) blocks.push_back(i);
    if (!pieces[i].startsItem && i != pieces[opener].partner) continue;
    if (std::ranges::any_of(blocks, isExpanded)) {
      for (size_t block : blocks) {
        expand(pieces, block);
        Piece& next = pieces[pieces[block].partner + 1];
        if ((next.is("else") || next.is("while")) && !next.startsItem && next.comments.empty()) next.breaks = 0;
      }
    }
    blocks.clear();
  }
}

/// How much a break would tear apart. The least is taken.
struct Cost {
  size_t depth;
  int rank;
  auto operator<=>(const Cost&) const = default;
};

/// Operators have the ranks between `Arrow` and `Member`, by their precedence.
enum Rank : uint8_t { Statement, Element, Arrow, Member = 100, Bracket };

bool isAssignment(const Piece& piece) {
  return piece.bytes.ends_with('=') && !piece.is("==") && !piece.is("!=") && !piece.is("<=") && !piece.is(">=");
}

bool isNumber(const Piece& piece) { return piece.bytes[0] >= '0' && piece.bytes[0] <= '9'; }

/// The cost of starting a line at `index`, if that keeps the meaning. `last` is the piece that passes the limit.
std::optional<Cost> costOfBreak(const Pieces& pieces, size_t index, size_t last) {
  const Piece &previous = pieces[index - 1], &piece = pieces[index], &parent = pieces[piece.parent];
  if (piece.startsItem || piece.startsCase) {
    bool holdsLast = parent.partner >= last || !parent.opensClosure;
    return holdsLast ? Cost{piece.depth - 1, Statement} : Cost{piece.depth, Bracket};
  }
  // In a statement's header, a closure is told from the block by what follows it on its line.
  if (previous.is("}") || piece.kind == Kind::Close) return std::nullopt;
  // The parameters of a function or a type go before its generic parameters do.
  size_t depth = piece.depth + parent.is("<");
  // Brackets that close in time go after those that do not.
  depth += parent.partner < last;
  if (previous.kind == Kind::Comma) return Cost{depth, Element};
  if (previous.is("(") || previous.is("[")) return Cost{depth, Bracket};
  if (piece.is("->") && previous.is(")") && !pieces[previous.partner].startsOperand) return Cost{depth, Arrow};
  if (piece.precedence && !piece.isRange() && !isAssignment(piece)) return Cost{depth, Arrow + piece.precedence};
  // At the start of a line, `.0` would read as a number.
  if (piece.kind == Kind::Dot && previous.is(")") && !isNumber(pieces[index + 1])) return Cost{depth, Member};
  if (previous.kind == Kind::Infix && isAssignment(previous)) return Cost{SIZE_MAX, Bracket};
  return std::nullopt;
}

} // namespace

void hang(Pieces& pieces, size_t opener) {
  breakBefore(pieces[opener + 1]);
  if (!pieces[opener].is("<")) breakBefore(pieces[pieces[opener].partner]);
}

void settleBreaks(Pieces& pieces) {
  removeNeedlessBreaks(pieces);
  // Inner brackets come first, since a break in them is one in those around them.
  size_t lastBreak = 0;
  for (size_t i = 1; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    if (piece.startsLine() || piece.hasLines()) lastBreak = i;
    if (piece.kind != Kind::Close && piece.kind != Kind::Edge) continue;
    if (piece.kind == Kind::Edge || (piece.is("}") && lastBreak > piece.partner)) {
      expand(pieces, piece.partner);
      expandSiblings(pieces, piece.partner);
    } else if (piece.startsLine() || pieces[piece.partner + 1].startsLine()) {
      hang(pieces, piece.partner);
    }
  }
}

bool wrapLine(Pieces& pieces, size_t first, std::span<const size_t> columns) {
  size_t last = first + columns.size() - 1, indent = columns.front();
  if (indent + indentStep + pieces[last].width > lineLimit) return false;
  std::optional<Cost> least;
  size_t best = 0;
  for (size_t i = first + 1; i <= last; ++i) {
    std::optional<Cost> cost = costOfBreak(pieces, i, last);
    if (!cost || (least && *cost > *least)) continue;
    size_t parent = pieces[i].parent;
    bool wouldAlign = parent >= first && parent != i - 1 && !pieces[parent].is("{");
    if (wouldAlign && columns[parent - first] >= alignmentLimit) continue;
    if (cost->rank != Element && cost->rank != Statement && columns[i - first] <= indent + indentStep) continue;
    least = cost;
    best = i;
  }
  if (!least) return false;
  size_t parent = pieces[best].parent;
  breakBefore(pieces[best]);
  if (parent >= first && pieces[parent].is("{"))
    expand(pieces, parent);
  else if (parent == best - 1)
    hang(pieces, parent);
  return true;
}

} // namespace talus::layout
