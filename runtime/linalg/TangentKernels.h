// Short cuts for products in forward mode, whose vectors are the tangents along several directions. Near the inputs
// those are mostly zeros or rows of the identity, so most of the work can be skipped.
#pragma once

#include "runtime/linalg/Kernels.h"

#include <algorithm>

namespace talus::runtime {

/// A panel in which a product with a zero of `vectors` may be skipped, even if the other factor is infinite or NaN.
template <class T> struct TangentPanel : Panel<T> {};

namespace kernels {

template <class T> constexpr int64_t scalarsInLine = 64 / sizeof(T);

template <class T> [[gnu::always_inline]] inline bool isZeroLine(const T* scalars) {
  uint64_t words[8];
  std::memcpy(words, scalars, sizeof words);
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (const uint64_t word : words) bits |= word;
  return bits == 0;
}

/// Cuts rows of zeros off both ends of the vectors, which must be contiguous.
template <class T> [[gnu::always_inline]] inline void trimZeros(Panel<T>& panel) {
  constexpr int64_t line = scalarsInLine<T>;
  int64_t begin = 0;
  int64_t end = panel.inner * panel.width;
  if (panel.vectors[0] != 0 && panel.vectors[end - 1] != 0) return;
  while (end >= line && isZeroLine(panel.vectors + end - line)) end -= line;
  while (begin + line <= end && isZeroLine(panel.vectors + begin)) begin += line;
  const int64_t first = begin / panel.width;
  panel.inner = ((end + panel.width - 1) / panel.width) - first;
  panel.scalars += first * panel.innerStride;
  panel.vectors += first * panel.width;
}

/// Whether the contiguous vectors are a square that is zero off its diagonal, which then goes to `diagonal`.
template <class T, int Length, int Width>
[[gnu::always_inline]] inline bool findDiagonal(const Panel<T>& panel, T (&diagonal)[Width]) {
  using P = Pack<T, Length>;
  if (panel.width != Width || panel.inner != Width || panel.vectors[1] != 0) return false;
  using Bits = decltype(P::at(diagonal) == 0);
  Bits strays = {};
#pragma GCC unroll 4
  for (int column = 0; column < Width; column += Length) {
    typename P::Vector found = {};
#pragma GCC unroll 16
    for (int k = 0; k < Width; ++k) {
      typename P::Vector part = P::at(panel.vectors + (k * Width) + column);
      if (k >= column && k < column + Length) {
        found[k - column] = part[k - column];
        part[k - column] = 0;
      }
      strays |= __builtin_bit_cast(Bits, part);
    }
    P::accumulate(diagonal + column, found, true);
  }
  T line[scalarsInLine<T>] = {};
  std::memcpy(line, &strays, sizeof strays);
  return isZeroLine(line);
}

/// sum[r, c] += scalars[r, c] · diagonal[c], which is a transposition where r is contiguous in the scalars.
template <class T, int Length, int Width>
[[gnu::always_inline]] inline void multiplyDiagonal(const Panel<T>& panel, const T (&diagonal)[Width]) {
  using P = Pack<T, Length>;
  int64_t row = 0;
  for (; panel.rowStride == 1 && row + P::group <= panel.rows; row += P::group)
#pragma GCC unroll 4
    for (int column = 0; column < Width; column += Length) {
      typename P::Vector tile[P::group] = {};
#pragma GCC unroll 4
      for (int c = 0; c < P::group; ++c)
        P::loadGroups(tile[c], panel.scalars + ((column + c) * panel.innerStride) + row, P::group * panel.innerStride,
                      P::lanes);
      P::transposeGroups(tile);
#pragma GCC unroll 4
      for (int r = 0; r < P::group; ++r)
        P::accumulate(panel.sumAt(row + r, column), tile[r] * P::at(diagonal + column), panel.overwrites);
    }
  for (; row < panel.rows; ++row)
#pragma GCC unroll 4
    for (int column = 0; column < Width; column += Length) {
      const T* scalars = panel.scalars + (row * panel.rowStride) + (column * panel.innerStride);
      typename P::Vector part = {};
      if (panel.innerStride == 1)
        part = P::at(scalars);
      else
        for (int c = 0; c < Length; ++c) part[c] = scalars[c * panel.innerStride];
      P::accumulate(panel.sumAt(row, column), part * P::at(diagonal + column), panel.overwrites);
    }
}

/// Does the product and gives true if the vectors are zero or diagonal. Otherwise it only trims their rows of zeros.
template <class T, int Bytes> [[gnu::always_inline]] inline bool multiplySparse(Panel<T>& panel) {
  constexpr int widestChunk = 16;
  if (panel.vectorStride != panel.width) return false;
  trimZeros(panel);
  if (panel.inner == 0 && panel.sumStride == panel.width) {
    if (panel.overwrites) std::fill_n(panel.sum, panel.rows * panel.width, 0);
    return true;
  }
  T diagonal[widestChunk];
  if (!findDiagonal<T, Bytes / sizeof(T)>(panel, diagonal)) return false;
  multiplyDiagonal<T, Bytes / sizeof(T)>(Panel<T>(panel), diagonal);
  return true;
}

} // namespace kernels
} // namespace talus::runtime
