// The calling conventions of derivatives, as docs/differentiation.md describes them.
#pragma once

#include "ir/Function.h"

#include <compare>

namespace talus::autodiff {

/// Which derivative of a flattened function is meant.
struct Selection {
  Indices parameters;
  Indices results;
  /// Borrowed arrays among the parameters that may be constants after all. Such a one comes with an empty tangent or
  /// accumulator, since a zero of its shape would cost its size.
  Indices omissible;
  auto operator<=>(const Selection&) const = default;
};

/// The array parameters that a caller within the module helps a reverse function to get, so that it need not store
/// them.
struct Handover {
  /// Borrowed ones, which the caller passes again.
  Indices kept;
  /// Owned ones, which the reverse function makes again from the arrays that the function gave, and gives back.
  Indices undone;
  auto operator<=>(const Handover&) const = default;
};

/// What a forward derivative carries beside each value.
struct SeriesShape {
  /// The number of Taylor coefficients.
  unsigned order = 1;
  /// How many of them each parameter is given; the rest are zero.
  unsigned given = 1;
  /// Second coefficients matter only as a sum over lanes.
  bool summed = false;
  /// In place of its one coefficient, each number has a node of the runtime's graph. See Tracing.h.
  bool traced = false;
  auto operator<=>(const SeriesShape&) const = default;
};

/// Whether its adjoint is an array that the caller passes in, to be added to.
inline bool takesAccumulator(const Parameter& parameter) { return parameter.type.isArray() && !parameter.owned; }

/// The positions of the array parameters that it only borrows, and of those that it takes over.
Indices borrowedArrays(Type function);
Indices ownedArrays(Type function);

/// The selection as other modules and function values see it, which lets callers omit what they cannot make in O(1).
/// They have scratch for any array of plain elements, and shared zeros for one of numbers.
Selection withStandardOmissions(Type original, Selection selection, DerivativeKind kind);

/// (arguments, coefficients of each selected one) -> (results, coefficients of each selected one)
Type jvpType(Type original, const Selection& selection, SeriesShape shape = {});
/// (tape, kept arguments, seeds, accumulators, array results if any argument is undone) -> (adjoints, undone arguments)
Type reverseType(Type original, const Selection& selection, const Handover& handover = {});
/// (arguments) -> (results, tape, the reverse function)
Type vjpType(Type original, const Selection& selection, const Handover& handover = {});
/// (arguments, seeds, accumulators) -> (results, adjoints)
Type bothSweepsType(Type original, const Selection& selection);

/// Every parameter and result that can have a tangent.
Selection selectAll(Type function);
/// All that can have a tangent in the JVP of a function, save the parameters that the JVP left out.
Selection selectInJvp(Type original, const Selection& selection);
/// What a witness for these source parameters covers at the first order.
Selection selectSource(const Function& function, const Indices& sourceParameters);
/// The parameter of the source that this one is a leaf of, or -1 if there is none.
int sourceParameterOf(const Function& function, size_t parameter);

} // namespace talus::autodiff
