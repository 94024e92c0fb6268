// A chunk of unit directions is an identity matrix among rows of zeros. These kernels find that out, and then multiply
// by it in the time of a copy.
#pragma once

#include "runtime/linalg/Kernels.h"

#include <type_traits>

namespace talus::runtime::kernels {

template <class T> using Quad = typename Pack<T, 4>::Vector;
template <class T> using QuadMask = typename Pack<std::conditional_t<sizeof(T) == 8, int64_t, int32_t>, 4>::Vector;

/// Among the `vectors` of a panel whose width is a multiple of 4.
template <class T>
[[gnu::always_inline]] inline int64_t countNonzeros(const Panel<T>& panel) {
  QuadMask<T> counts = {};
  const auto addRun = [&](const T* start, int64_t length) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; i += 4) counts -= *reinterpret_cast<const Quad<T>*>(start + i) != 0;
  };
  if (panel.vectorStride == panel.width) addRun(panel.vectors, panel.inner * panel.width);
  else
    for (int64_t k = 0; k < panel.inner; ++k) addRun(panel.vectors + (k * panel.vectorStride), panel.width);
  return counts[0] + counts[1] + counts[2] + counts[3];
}

/// Cuts `vectors` down to a diagonal block, if all else in it is zero. All zeros leave an empty block.
template <class T> [[gnu::always_inline]] inline bool narrowToDiagonal(Panel<T>& panel) {
  const auto at = [&](int64_t k, int64_t lane) { return panel.vectors[(k * panel.vectorStride) + lane]; };
  if (panel.width % 4 != 0 || at(0, 1) != 0 || at(0, panel.width - 1) != 0) return false;
  int64_t first = 0;
  while (first < panel.inner && at(first, 0) == 0) ++first;
  int64_t size = 0;
  while (first + size < panel.inner && size < panel.width && at(first + size, size) != 0) ++size;
  if (countNonzeros(panel) != size) return false;
  panel.scalars += first * panel.innerStride;
  panel.vectors += first * panel.vectorStride;
  panel.inner = size;
  return true;
}

/// Four rows of `scalars`, each from `k` on. Where the columns are contiguous instead, it turns the block round.
template <class T>
[[gnu::always_inline]] inline void loadBlock(const Panel<T>& panel, int64_t row, int64_t k, Quad<T> (&block)[4]) {
  const T* corner = panel.scalars + (row * panel.rowStride) + (k * panel.innerStride);
  const int64_t stride = panel.innerStride == 1 ? panel.rowStride : panel.innerStride;
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) block[i] = *reinterpret_cast<const Quad<T>*>(corner + (i * stride));
  if (panel.innerStride == 1) return;
  const Quad<T> upperEven = __builtin_shufflevector(block[0], block[1], 0, 4, 2, 6);
  const Quad<T> upperOdd = __builtin_shufflevector(block[0], block[1], 1, 5, 3, 7);
  const Quad<T> lowerEven = __builtin_shufflevector(block[2], block[3], 0, 4, 2, 6);
  const Quad<T> lowerOdd = __builtin_shufflevector(block[2], block[3], 1, 5, 3, 7);
  block[0] = __builtin_shufflevector(upperEven, lowerEven, 0, 1, 4, 5);
  block[1] = __builtin_shufflevector(upperOdd, lowerOdd, 0, 1, 4, 5);
  block[2] = __builtin_shufflevector(upperEven, lowerEven, 2, 3, 6, 7);
  block[3] = __builtin_shufflevector(upperOdd, lowerOdd, 2, 3, 6, 7);
}

/// Adds to a sum that is set, or sets one of which it covers the whole width. One of the strides of `scalars` is 1.
template <class T> [[gnu::always_inline]] inline void multiplyDiagonal(const Panel<T> panel) {
  const auto diagonal = [&](int64_t k) { return panel.vectors[k * (panel.vectorStride + 1)]; };
  const int64_t blockRows = panel.rows / 4 * 4;
  const int64_t blockInner = panel.inner / 4 * 4;
  for (int64_t k = 0; k < blockInner; k += 4) {
    const Quad<T> factors = {diagonal(k), diagonal(k + 1), diagonal(k + 2), diagonal(k + 3)};
    for (int64_t row = 0; row < blockRows; row += 4) {
      Quad<T> block[4];
      loadBlock(panel, row, k, block);
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        Quad<T>& sum = *reinterpret_cast<Quad<T>*>(panel.sum + ((row + i) * panel.sumStride) + k);
        sum = panel.overwrites ? block[i] * factors : sum + (block[i] * factors);
      }
    }
  }
  for (int64_t k = blockRows == panel.rows ? blockInner : 0; k < panel.inner; ++k)
    for (int64_t row = k < blockInner ? blockRows : 0; row < panel.rows; ++row) {
      T& sum = panel.sum[(row * panel.sumStride) + k];
      const T term = panel.scalars[(row * panel.rowStride) + (k * panel.innerStride)] * diagonal(k);
      sum = panel.overwrites ? term : sum + term;
    }
}

} // namespace talus::runtime::kernels
