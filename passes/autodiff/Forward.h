#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Gives `target` a body that carries a truncated Taylor series beside each active value of `original`.
void buildJvp(Differentiator& differentiator, Function& target, Function& original, const Selection& selection,
              SeriesShape shape);

/// The same to a higher order, using only JVPs of the first: the way through rules, witnesses and reverse operators.
void buildSeriesFromJvp(Differentiator& differentiator, Function& target, Function& original,
                        const Selection& selection, SeriesShape shape);

/// Gives a function that was a declaration the body of a finished draft.
void adoptBody(Function& target, const Block& body);

} // namespace talus::autodiff
