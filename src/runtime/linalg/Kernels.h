// Register-blocked kernels for small dense products, in the compiler's portable vectors. They are always inlined, so
// that each caller compiles them for its own processor.
#pragma once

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
  /// Whether the sum starts at zero, whatever it holds.
  bool overwrites;
};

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

template <class T, int Length> struct Pack {
  // Only a typedef can carry these attributes in a template.
  typedef T Vector __attribute__((vector_size(Length * sizeof(T)), aligned(sizeof(T)), may_alias)); // NOLINT
};

/// One block of Rows × Count vectors of the sum, held in registers along the whole inner dimension.
template <class T, int Length, int Count, int Rows>
[[gnu::always_inline]] inline void multiplyBlock(const Panel<T>& panel, int64_t row, int64_t column) {
  using Vector = typename Pack<T, Length>::Vector;
  const auto sumAt = [&](int r) { return panel.sum + ((row + r) * panel.sumStride) + column; };
  Vector totals[Rows][Count] = {};
  if (!panel.overwrites)
#pragma GCC unroll 12
    for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 8
      for (int c = 0; c < Count; ++c) totals[r][c] = reinterpret_cast<const Vector*>(sumAt(r))[c];

  const T* scalars = panel.scalars + (row * panel.rowStride);
  const T* vectors = panel.vectors + column;
  for (int64_t k = panel.inner; k > 0; --k, scalars += panel.innerStride, vectors += panel.vectorStride)
#pragma GCC unroll 12
    for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 8
      for (int c = 0; c < Count; ++c)
        totals[r][c] += scalars[r * panel.rowStride] * reinterpret_cast<const Vector*>(vectors)[c];

#pragma GCC unroll 12
  for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 8
    for (int c = 0; c < Count; ++c) reinterpret_cast<Vector*>(sumAt(r))[c] = totals[r][c];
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
  for (; column + width <= panel.width; column += width) multiplyStrip<T, Length, Count, Rows>(panel, 0, column);
  if (column == panel.width) return;
  constexpr int tallerRows = Rows == 1 ? 1 : 8;
  if constexpr (Count > 1)
    multiplyStrips<T, Length, Count / 2, tallerRows>(panel, column);
  else if constexpr (Length > 1)
    multiplyStrips<T, Length / 2, 1, tallerRows>(panel, column);
}

/// Twelve of sixteen registers hold sums; at least eight are needed to hide the latency of the additions.
template <class T, int Bytes> [[gnu::always_inline]] inline void multiplyPanel(const Panel<T> panel) {
  constexpr int length = Bytes / sizeof(T);
  if (panel.rows < 3)
    multiplyStrips<T, length, 8, 1>(panel, 0);
  else
    multiplyStrips<T, length, 2, 6>(panel, 0);
}

template <class T, int Length, int Rows>
[[gnu::always_inline]] inline void multiplyDotRows(const Dots<T>& dots, int64_t row) {
  using Vector = typename Pack<T, Length>::Vector;
  for (; row + Rows <= dots.rows; row += Rows) {
    const auto rowAt = [&](int r) { return dots.matrix + ((row + r) * dots.inner); };
    Vector totals[Rows] = {};
    int64_t k = 0;
    for (; k + Length <= dots.inner; k += Length)
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r)
        totals[r] += *reinterpret_cast<const Vector*>(rowAt(r) + k) * *reinterpret_cast<const Vector*>(dots.vector + k);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      T total = 0;
#pragma GCC unroll 4
      for (int lane = 0; lane < Length / 2; ++lane) total += totals[r][lane] + totals[r][lane + (Length / 2)];
      for (int64_t rest = k; rest < k + Length - 1 && rest < dots.inner; ++rest)
        total += rowAt(r)[rest] * dots.vector[rest];
      dots.sum[row + r] = dots.overwrites ? total : dots.sum[row + r] + total;
    }
  }
  if constexpr (Rows > 1) multiplyDotRows<T, Length, Rows / 2>(dots, row);
}

template <class T, int Bytes> [[gnu::always_inline]] inline void multiplyDots(const Dots<T> dots) {
  multiplyDotRows<T, Bytes / sizeof(T), 4>(dots, 0);
}

} // namespace kernels
} // namespace talus::runtime
