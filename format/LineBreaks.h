// Where lines end. The author's breaks stay, but for those that the style decides.
#pragma once

#include "format/Pieces.h"

#include <span>

namespace talus::layout {

inline constexpr size_t lineLimit = 120, indentStep = 4;
/// A line that is too long is not continued under a bracket beyond this column.
inline constexpr size_t alignmentLimit = 60;

/// Applies the rules that do not depend on widths:
///
///   if a { b                 if a {
///     c }             =>         b
///   else { d }                   c
///                            } else {
///                                d
///                            }
void settleBreaks(Pieces& pieces);

/// Starts a line after the bracket at `opener`, and another at its partner.
void hang(Pieces& pieces, size_t opener);

/// Breaks the line that starts at `first`, where its parts hold together least. `columns` has the start of each piece,
/// up to the one that passes the limit. False if no break would help.
bool wrapLine(Pieces& pieces, size_t first, std::span<const size_t> columns);

} // namespace talus::layout
