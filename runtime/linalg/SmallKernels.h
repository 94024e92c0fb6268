// Products whose right factor is so small that choosing among blocks would take longer than the arithmetic.
#pragma once

#include "runtime/linalg/Vectors.h"

#include <bit>

namespace talus::runtime {

/// sum[r, c] += Σ left[r, k] · right[k, c], where the sum is in row order. Strides count scalars.
template <class T> struct SmallPanel {
  static constexpr int64_t longestSide = 8;

  T* sum;
  const T* left;
  int64_t leftRowStride;
  int64_t leftInnerStride;
  const T* right;
  int64_t rightInnerStride;
  int64_t rightColumnStride;
  int64_t rows;
  /// These two are at most `longestSide`.
  int64_t columns;
  int64_t inner;
  bool overwrites;
};

namespace kernels {

/// Keeps a row of the sum in one vector.
template <class T, int Columns> [[gnu::always_inline]] inline void multiplySmall(const SmallPanel<T>& panel) {
  if constexpr (Columns > 1)
    if (panel.columns < Columns) return multiplySmall<T, Columns - 1>(panel);
  using Vector = typename Pack<T, std::bit_ceil(unsigned{Columns})>::Vector;
  auto gather = [](Vector& row, const T* first, int64_t stride) __attribute__((always_inline)) {
    row = Vector{};
    for (int c = 0; c < Columns; ++c) row[c] = first[c * stride];
  };
  Vector rightRows[SmallPanel<T>::longestSide];
  for (int64_t k = 0; k < panel.inner; ++k) {
    const T* first = panel.right + (k * panel.rightInnerStride);
    if (panel.rightColumnStride == 1)
      gather(rightRows[k], first, 1);
    else
      gather(rightRows[k], first, panel.rightColumnStride);
  }
  for (int64_t r = 0; r < panel.rows; ++r) {
    T* sum = panel.sum + (r * Columns);
    const T* left = panel.left + (r * panel.leftRowStride);
    Vector total = {};
    if (!panel.overwrites) gather(total, sum, 1);
#pragma GCC unroll 8
    for (int64_t k = 0; k < SmallPanel<T>::longestSide; ++k) {
      if (k == panel.inner) break;
      total += left[k * panel.leftInnerStride] * rightRows[k];
    }
    for (int c = 0; c < Columns; ++c) sum[c] = total[c];
  }
}

} // namespace kernels
} // namespace talus::runtime
