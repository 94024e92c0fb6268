// Sorted lists of parameter or result positions.
#pragma once

#include "ir/Inst.h"

#include <algorithm>

namespace talus::autodiff {

inline bool contains(const Indices& positions, size_t position) {
  return std::ranges::find(positions, static_cast<int>(position)) != positions.end();
}

inline size_t placeOf(const Indices& positions, int position) {
  return static_cast<size_t>(std::ranges::find(positions, position) - positions.begin());
}

inline bool covers(const Indices& all, const Indices& some) {
  return std::ranges::all_of(some, [&](int position) { return contains(all, position); });
}

/// The positions below `count` that pass the test.
template <class Test> Indices positionsWhere(size_t count, Test test) {
  Indices positions;
  for (size_t i = 0; i < count; ++i)
    if (test(i)) positions.push_back(static_cast<int>(i));
  return positions;
}

inline Indices floatPositions(const std::vector<Type>& types) {
  return positionsWhere(types.size(), [&](size_t i) { return types[i].holdsFloats(); });
}

inline Indices floatPositions(const std::vector<Parameter>& parameters) {
  return positionsWhere(parameters.size(), [&](size_t i) { return parameters[i].type.holdsFloats(); });
}

/// `positions`, and then those of `count` more things that begin at `first`.
inline Indices withRange(Indices positions, size_t first, size_t count) {
  for (size_t i = 0; i < count; ++i) positions.push_back(static_cast<int>(first + i));
  return positions;
}

inline Values pick(ValueSpan values, const Indices& positions) {
  Values picked;
  for (int position : positions) picked.push_back(values[position]);
  return picked;
}

inline Values joined(ValueSpan first, ValueSpan second) {
  Values values = toValues(first);
  append(values, second);
  return values;
}

inline Values slice(ValueSpan values, size_t first, size_t count = std::dynamic_extent) {
  return toValues(values.subspan(first, count));
}

} // namespace talus::autodiff
