// The places of a sparse matrix's entries, in compressed rows.
#pragma once

#include "runtime/Runtime.h"

#include <algorithm>
#include <span>
#include <vector>

namespace talus::runtime {

using Integers = std::vector<int64_t>;

struct PatternView {
  PatternView(const auto& starts, const auto& indices) : starts(starts), indices(indices) {}

  int64_t rows() const { return std::ssize(starts) - 1; }
  int64_t size(int64_t row) const { return starts[row + 1] - starts[row]; }
  /// The row's columns, which rise.
  std::span<const int64_t> operator[](int64_t row) const { return indices.subspan(starts[row], size(row)); }

  std::span<const int64_t> starts;
  std::span<const int64_t> indices;
};

struct Pattern {
  Integers starts{0};
  Integers indices;

  PatternView view() const { return {starts, indices}; }
  void endRow() { starts.push_back(std::ssize(indices)); }
};

/// Items in the order of their keys. Group k holds `indices[starts[k] ..< starts[k + 1]]`.
/// `forEach` gives its argument each key and item, and is called twice.
template <class ForEach> Pattern groupBy(int64_t keyCount, ForEach forEach) {
  Pattern groups{Integers(keyCount + 2), {}};
  forEach([&](int64_t key, int64_t) { ++groups.starts[key + 2]; });
  for (int64_t key = 0; key < keyCount; ++key) groups.starts[key + 2] += groups.starts[key + 1];
  groups.indices.resize(groups.starts.back());
  forEach([&](int64_t key, int64_t item) { groups.indices[groups.starts[key + 1]++] = item; });
  groups.starts.pop_back();
  return groups;
}

inline Pattern transposed(PatternView pattern, int64_t columns) {
  return groupBy(columns, [&](auto add) {
    for (int64_t row = 0; row < pattern.rows(); ++row)
      for (const int64_t column : pattern[row]) add(column, row);
  });
}

/// Stops the program if a pattern of so many entries could not be used.
void requireRoomForEntries(int64_t count);

template <class T> Array<T> toArray(const std::vector<T>& elements) {
  const Array<T> array = makeArray<T>(std::ssize(elements));
  std::ranges::copy(elements, array.begin());
  return array;
}

} // namespace talus::runtime
