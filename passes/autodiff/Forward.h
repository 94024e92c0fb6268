#pragma once

#include "ir/Cloner.h"
#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Gives `target` a body that carries a truncated Taylor series beside each active value of `original`.
void buildJvp(Differentiator& differentiator, Function& target, Function& original, const Selection& selection,
              SeriesShape shape);

/// The same for an order above 1, from the first-order JVP of `original`. Rules, witnesses and reverse operators need
/// this, as they have no Taylor series of their own.
void buildSeriesFromJvp(Differentiator& differentiator, Function& target, Function& original,
                        const Selection& selection, SeriesShape shape);

/// Gives a function that was a declaration the body of a finished draft.
void adoptBody(Function& target, const Block& body, Cloner&& cloner = {});

} // namespace talus::autodiff
