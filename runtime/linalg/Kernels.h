// Register-blocked kernels for small dense products.
#pragma once

#include "runtime/linalg/Vectors.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace talus::runtime {

/// sum[r, c] += Σ scalars[r, k] · vectors[k, c], where c is contiguous in both. Strides count scalars.
template <class T> struct Panel {
  T* sum;
  int64_t sumStride;
  const T* scalars;
  int64_t rowStride;
  int64_t innerStride;
  const T* vectors;
  int64_t vectorStride;
  int64_t rows;
  int64_t width;
  int64_t inner;
  /// The sum counts as zero, and is not read.
  bool overwrites;

  T* sumAt(int64_t row, int64_t column) const { return sum + (row * sumStride) + column; }
};

/// A panel of one row.
template <class T> struct Row : Panel<T> {};

/// A panel whose vectors are the tangents along several directions. Near the inputs each direction touches few rows, so
/// a product with a zero there may be left out, even if the other factor is infinite or NaN.
template <class T> struct Band : Panel<T> {};

/// sum[r] += Σ matrix[r, k] · vector[k], where k is contiguous in both.
template <class T> struct Dots {
  T* sum;
  const T* matrix;
  const T* vector;
  int64_t rows;
  int64_t inner;
  bool overwrites;
};

namespace kernels {

template <class T, int Length, int Count, int Rows>
[[gnu::always_inline]] inline void addOuterProduct(const Panel<T>& panel, const T* scalars, const T* vectors,
                                                   typename Pack<T, Length>::Vector (&totals)[Rows][Count]) {
#pragma GCC unroll 12
  for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 8
    for (int c = 0; c < Count; ++c)
      totals[r][c] += scalars[r * panel.rowStride] * Pack<T, Length>::at(vectors + (c * Length));
}

/// One block of Rows × Count vectors of the sum, held in registers along the whole inner dimension. A small block has
/// two sets of totals, for even and odd k, so that an addition need not wait for the one before it.
template <class T, int Length, int Count, int Rows>
[[gnu::always_inline]] inline void multiplyBlock(const Panel<T>& panel, int64_t row, int64_t column) {
  using P = Pack<T, Length>;
  constexpr bool isSmall = Rows * Count <= 4;
  typename P::Vector totals[Rows][Count] = {};
  typename P::Vector others[Rows][Count] = {};
  const T* scalars = panel.scalars + (row * panel.rowStride);
  const T* vectors = panel.vectors + column;
  int64_t left = panel.inner;
  for (; isSmall && left >= 2; left -= 2, scalars += 2 * panel.innerStride, vectors += 2 * panel.vectorStride) {
    addOuterProduct<T, Length>(panel, scalars, vectors, totals);
    addOuterProduct<T, Length>(panel, scalars + panel.innerStride, vectors + panel.vectorStride, others);
  }
  for (; left > 0; --left, scalars += panel.innerStride, vectors += panel.vectorStride)
    addOuterProduct<T, Length>(panel, scalars, vectors, totals);

#pragma GCC unroll 12
  for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 8
    for (int c = 0; c < Count; ++c)
      P::accumulate(panel.sumAt(row + r, column + (c * Length)), isSmall ? totals[r][c] + others[r][c] : totals[r][c],
                    panel.overwrites);
}

/// The rows from `row` on, in one strip of columns: by blocks of Rows, then of fewer.
template <class T, int Length, int Count, int Rows>
[[gnu::always_inline]] inline void multiplyStrip(const Panel<T>& panel, int64_t row, int64_t column) {
  for (; row + Rows <= panel.rows; row += Rows) multiplyBlock<T, Length, Count, Rows>(panel, row, column);
  if constexpr (Rows > 1) multiplyStrip<T, Length, Count, (Rows > 4 ? 4 : Rows / 2)>(panel, row, column);
}

/// The columns from `column` on: by strips of Count vectors, then of fewer, then of shorter ones.
template <class T, int Length, int Count, int Rows>
[[gnu::always_inline]] inline void multiplyStrips(const Panel<T>& panel, int64_t column) {
  constexpr int width = Length * Count;
  // If the sum is overwritten, not added to, a column may be computed twice. The last strip can then overlap the one
  // before it, and no narrower strips are needed for the remainder.
  const bool reachesBack = Count <= 2 && panel.overwrites && panel.width >= width;
  const int64_t fewest = !reachesBack ? width : Count == 1 ? 1 : Length + 1;
  while (panel.width - column >= fewest) {
    column = std::min(column + width, panel.width);
    multiplyStrip<T, Length, Count, Rows>(panel, 0, column - width);
  }
  if (column == panel.width) return;
  constexpr int tallerRows = Rows == 1 ? 1 : 8;
  if constexpr (Count > 1)
    multiplyStrips<T, Length, Count / 2, tallerRows>(panel, column);
  else if constexpr (Length > 1)
    multiplyStrips<T, Length / 2, 1, tallerRows>(panel, column);
}

template <class T, int Bytes> [[gnu::always_inline]] inline void multiplyRow(const Panel<T> panel) {
  if (panel.rows == 1) multiplyStrips<T, Bytes / sizeof(T), 8, 1>(panel, 0);
}

/// Blocks of 6 rows × 2 vectors keep twelve of the sixteen registers for sums. Eight would just hide an addition's
/// latency. With 64 bytes there are twice as many registers.
template <class T, int Bytes> [[gnu::always_inline]] inline void multiplyPanel(const Panel<T> panel) {
  multiplyStrips<T, Bytes / sizeof(T), 2, (Bytes == 64 ? 8 : 6)>(panel, 0);
}

/// Takes strips of one vector, each without the rows of zeros at its ends.
template <class T, int Bytes> [[gnu::always_inline]] inline void multiplyBand(const Panel<T>& panel) {
  constexpr int length = Bytes / sizeof(T);
  for (int64_t column = 0; column < panel.width; column += length) {
    Panel<T> strip = panel;
    auto isZeroRow = [&](int64_t k) {
      uint64_t words[Bytes / 8];
      std::memcpy(words, strip.vectors + (k * strip.vectorStride) + column, Bytes);
      uint64_t bits = 0;
      for (const uint64_t word : words) bits |= word;
      return bits == 0;
    };
    while (strip.inner > 0 && isZeroRow(strip.inner - 1)) --strip.inner;
    for (; strip.inner > 0 && isZeroRow(0); --strip.inner) {
      strip.vectors += strip.vectorStride;
      strip.scalars += strip.innerStride;
    }
    multiplyStrip<T, length, 1, 8>(strip, 0, column);
  }
}

/// Adds up the lanes of each of Rows vectors: a group of vectors at once, if there are enough.
template <class T, int Length, int Rows>
[[gnu::always_inline]] inline void sumLanes(typename Pack<T, Length>::Vector (&vectors)[Rows], T (&sums)[Rows]) {
  using P = Pack<T, Length>;
  using Group = Pack<T, P::group>;
  if constexpr (Rows < P::group) {
    for (int r = 0; r < Rows; ++r)
      for (int lane = 0; lane < Length; ++lane) sums[r] += vectors[r][lane];
  } else {
#pragma GCC unroll 4
    for (int first = 0; first < Rows; first += P::group) {
      P::transposeGroups(vectors + first);
#pragma GCC unroll 4
      for (int r = 1; r < P::group; ++r) vectors[first] += vectors[first + r];
      typename Group::Vector parts[Length / P::group];
      std::memcpy(parts, &vectors[first], sizeof parts);
      for (const auto& part : parts) Group::accumulate(sums + first, part, false);
    }
  }
}

template <class T, int Length, int Rows>
[[gnu::always_inline]] inline void multiplyDotRows(const Dots<T>& dots, int64_t row) {
  using P = Pack<T, Length>;
  for (; row + Rows <= dots.rows; row += Rows) {
    const T* matrix = dots.matrix + (row * dots.inner);
    typename P::Vector totals[Rows] = {};
    int64_t k = 0;
    for (; k + Length <= dots.inner; k += Length)
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) totals[r] += P::at(matrix + (r * dots.inner) + k) * P::at(dots.vector + k);
    if (k > 0 && k < dots.inner) {
      // Load the remainder as a full vector that overlaps the one before it, and mask the lanes that both hold.
      const int64_t last = dots.inner - Length;
      typename P::Vector positions = {};
      for (int lane = 0; lane < Length; ++lane) positions[lane] = lane;
      const auto isNew = positions >= static_cast<T>(k - last);
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r)
        totals[r] += isNew ? P::at(matrix + (r * dots.inner) + last) * P::at(dots.vector + last) : 0;
      k = dots.inner;
    }
    T sums[Rows] = {};
    sumLanes<T, Length>(totals, sums);
#pragma GCC unroll 1
    for (; k < dots.inner; ++k)
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) sums[r] += matrix[(r * dots.inner) + k] * dots.vector[k];
    Pack<T, Rows>::accumulate(dots.sum + row, Pack<T, Rows>::at(sums), dots.overwrites);
  }
  if constexpr (Rows > 1) multiplyDotRows<T, Length, Rows / 2>(dots, row);
}

template <class T, int Bytes> [[gnu::always_inline]] inline void multiplyDots(const Dots<T> dots) {
  multiplyDotRows<T, Bytes / sizeof(T), 8>(dots, 0);
}

} // namespace kernels
} // namespace talus::runtime
