// Sorted lists of parameter or result positions.
#pragma once

#include "ir/Inst.h"

#include <algorithm>

namespace talus::autodiff {

using IndexSpan = std::span<const int>;

inline bool contains(IndexSpan positions, size_t position) {
  return std::ranges::find(positions, static_cast<int>(position)) != positions.end();
}

/// Where `position` stands in the list.
inline size_t placeOf(IndexSpan positions, int position) {
  return static_cast<size_t>(std::ranges::find(positions, position) - positions.begin());
}

inline bool covers(IndexSpan all, IndexSpan some) {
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

inline Indices arrayPositions(const std::vector<Type>& types) {
  return positionsWhere(types.size(), [&](size_t i) { return types[i].isArray(); });
}

/// `positions`, and then those of `count` more things that begin at `first`.
inline Indices withRange(Indices positions, size_t first, size_t count) {
  for (size_t i = 0; i < count; ++i) positions.push_back(static_cast<int>(first + i));
  return positions;
}

/// 0, 1, …, count - 1.
inline Indices allPositions(size_t count) { return withRange({}, 0, count); }

inline Values pick(ValueSpan values, IndexSpan positions) {
  Values picked;
  for (int position : positions) picked.push_back(values[position]);
  return picked;
}

inline Values slice(ValueSpan values, size_t first, size_t count = std::dynamic_extent) {
  return toValues(values.subspan(first, count));
}

} // namespace talus::autodiff
