// Brings each form of product down to panels and dot products, and picks the kernel for each.
#include "runtime/linalg/Product.h"

#include "runtime/linalg/Blas.h"
#include "runtime/linalg/Kernels.h"
#include "runtime/linalg/SmallKernels.h"

#include <algorithm>
#include <climits>
#include <type_traits>

#if defined(__x86_64__)
#define TALUS_WIDE_VECTORS [[gnu::target("avx2,fma")]]
#define TALUS_WIDEST_VECTORS [[gnu::target("avx512f,avx512dq,avx512vl,avx2,fma")]]
#else
#define TALUS_WIDE_VECTORS
#define TALUS_WIDEST_VECTORS
#endif

namespace talus::runtime {
namespace {

/// The size of this processor's vectors.
int vectorBytes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

template <int Bytes, class T> [[gnu::always_inline]] inline void kernel(Panel<T>& panel) {
  kernels::multiplyPanel<T, Bytes>(panel);
}

template <int Bytes, class T> [[gnu::always_inline]] inline void kernel(Row<T>& row) {
  kernels::multiplyRow<T, Bytes>(row);
}

template <int Bytes, class T> [[gnu::always_inline]] inline void kernel(Band<T>& band) {
  kernels::multiplyBand<T, Bytes>(band);
}

template <int Bytes, class T> [[gnu::always_inline]] inline void kernel(Dots<T>& dots) {
  // Each row ends with a sum over the lanes, which longer vectors would only slow.
  kernels::multiplyDots<T, std::min(Bytes, 32)>(dots);
}

template <int Bytes, class T> [[gnu::always_inline]] inline void kernel(SmallPanel<T>& panel) {
  kernels::multiplySmall<T, SmallPanel<T>::longestSide>(panel);
}

template <class Work> TALUS_WIDEST_VECTORS void runWidest(Work& work) { kernel<64>(work); }
template <class Work> TALUS_WIDE_VECTORS void runWide(Work& work) { kernel<32>(work); }
template <class Work> [[gnu::noinline]] void runNarrow(Work& work) { kernel<16>(work); }
template <class Work> void run(Work&& work) {
  const int bytes = vectorBytes();
  bytes == 64 ? runWidest(work) : bytes == 32 ? runWide(work) : runNarrow(work);
}

template <class T> struct Product {
  T* sum;
  const T* left;
  const T* right;
  int64_t rows;
  int64_t columns;
  int64_t inner;
  bool transposeLeft;
  bool transposeRight;
  bool overwrites;

  // Strides in elements, not in scalars.
  int64_t leftRowStride() const { return transposeLeft ? 1 : inner; }
  int64_t leftInnerStride() const { return transposeLeft ? rows : 1; }
  int64_t rightInnerStride() const { return transposeRight ? 1 : columns; }
  int64_t rightColumnStride() const { return transposeRight ? inner : 1; }
};

/// BLAS repacks its operands, which pays only once they outgrow the cache and each is used many times.
template <class T> [[gnu::noinline]] bool multiplyByBlas(const Product<T> p) {
  constexpr int64_t shortestSide = 32;
  constexpr int64_t leastWork = int64_t{128} * 128 * 128;
  const auto [shortest, longest] = std::minmax({p.rows, p.columns, p.inner});
  if (shortest < shortestSide || longest > INT_MAX || p.rows * p.columns < leastWork / p.inner) return false;
  const Blas* blas = loadBlas();
  if (!blas) return false;
  Blas::Gemm<T> gemm = nullptr;
  if constexpr (std::is_same_v<T, double>)
    gemm = blas->dgemm;
  else
    gemm = blas->sgemm;
  const auto form = [](bool isTransposed) { return isTransposed ? Blas::Transposed : Blas::Plain; };
  const int rows = static_cast<int>(p.rows);
  const int columns = static_cast<int>(p.columns);
  const int inner = static_cast<int>(p.inner);
  gemm(Blas::RowMajor, form(p.transposeLeft), form(p.transposeRight), rows, columns, inner, 1, p.left,
       p.transposeLeft ? rows : inner, p.right, p.transposeRight ? inner : columns, p.overwrites ? 0 : 1, p.sum,
       columns);
  return true;
}

/// For a transposed right factor. Copies it into row order a tile at a time, since a panel needs contiguous rows.
template <class T> [[gnu::noinline]] void multiplyByTiles(const Product<T> p) {
  constexpr int64_t tileWidth = 16;
  constexpr int64_t tileDepth = 64;
  alignas(64) T tile[tileDepth * tileWidth];
  for (int64_t column = 0; column < p.columns; column += tileWidth) {
    const int64_t width = std::min(tileWidth, p.columns - column);
    for (int64_t start = 0; start < p.inner; start += tileDepth) {
      const int64_t depth = std::min(tileDepth, p.inner - start);
      for (int64_t j = 0; j < width; ++j)
        for (int64_t k = 0; k < depth; ++k) tile[(k * tileWidth) + j] = p.right[((column + j) * p.inner) + start + k];
      run(Panel<T>{p.sum + column, p.columns, p.left + (start * p.leftInnerStride()), p.leftRowStride(),
                   p.leftInnerStride(), tile, tileWidth, p.rows, width, depth, p.overwrites && start == 0});
    }
  }
}

template <class T> void multiplyScalars(const Product<T>& p) {
  constexpr int64_t small = SmallPanel<T>::longestSide;
  // A column is better done as a row: sumᵀ = rightᵀ · leftᵀ.
  if (p.inner <= small && p.columns == 1 && p.rows <= small)
    return run(SmallPanel<T>{p.sum, p.right, 0, 1, p.left, p.leftInnerStride(), p.leftRowStride(), 1, p.rows, p.inner,
                             p.overwrites});
  if (p.inner <= small && p.columns > 1 && p.columns <= small)
    return run(SmallPanel<T>{p.sum, p.left, p.leftRowStride(), p.leftInnerStride(), p.right, p.rightInnerStride(),
                             p.rightColumnStride(), p.rows, p.columns, p.inner, p.overwrites});
  if (p.columns == 1) {
    const bool hasContiguousColumns = p.inner == 1 || (p.transposeLeft && p.rows > 1);
    if (hasContiguousColumns)
      return run(Row<T>{{p.sum, 0, p.right, 0, 1, p.left, p.rows, 1, p.rows, p.inner, p.overwrites}});
    return run(Dots<T>{p.sum, p.left, p.right, p.rows, p.inner, p.overwrites});
  }
  if (p.rows == 1) {
    if (p.transposeRight && p.inner > 1) return run(Dots<T>{p.sum, p.right, p.left, p.columns, p.inner, p.overwrites});
    return run(Row<T>{{p.sum, 0, p.left, 0, 1, p.right, p.columns, 1, p.columns, p.inner, p.overwrites}});
  }
  if (multiplyByBlas(p)) return;
  if (!p.transposeRight || p.inner == 1)
    return run(Panel<T>{p.sum, p.columns, p.left, p.leftRowStride(), p.leftInnerStride(), p.right, p.columns, p.rows,
                        p.columns, p.inner, p.overwrites});
  multiplyByTiles(p);
}

template <class T> [[gnu::always_inline]] inline void multiplyTangents(Band<T> panel) {
  const T* lastRow = panel.vectors + ((panel.inner - 1) * panel.vectorStride);
  const bool hasZeroCorners = panel.vectors[panel.width - 1] == 0 && lastRow[0] == 0;
  if (hasZeroCorners && ((panel.width * sizeof(T)) & (vectorBytes() - 1U)) == 0) return run(panel);
  run(static_cast<Panel<T>&>(panel));
}

/// For a left factor with lanes: one panel for each row of the sum, whose rows are its columns and whose vectors are
/// lanes.
template <class T> void multiplyLeftLanes(const Product<T>& p, int64_t lanes) {
  for (int64_t i = 0; i < p.rows; ++i)
    multiplyTangents<T>({{p.sum + (i * p.columns * lanes), lanes, p.right, p.rightColumnStride(), p.rightInnerStride(),
                          p.left + (i * p.leftRowStride() * lanes), p.leftInnerStride() * lanes, p.columns, lanes,
                          p.inner, p.overwrites}});
}

/// For a right factor with lanes. In row order it is a plain matrix with columns × lanes columns, so one panel does it
/// all. A transposed one takes a panel for each column.
template <class T> void multiplyRightLanes(const Product<T>& p, int64_t lanes) {
  const int64_t columnsAtOnce = p.transposeRight && p.inner > 1 ? 1 : p.columns;
  const int64_t width = p.columns * lanes;
  if (columnsAtOnce > 1 &&
      multiplyByBlas(Product<T>{p.sum, p.left, p.right, p.rows, width, p.inner, p.transposeLeft, false, p.overwrites}))
    return;
  for (int64_t j = 0; j < p.columns; j += columnsAtOnce)
    multiplyTangents<T>({{p.sum + (j * lanes), width, p.left, p.leftRowStride(), p.leftInnerStride(),
                          p.right + (j * p.rightColumnStride() * lanes), p.rightInnerStride() * lanes, p.rows,
                          columnsAtOnce * lanes, p.inner, p.overwrites}});
}

template <class T>
void multiply(T* sum, const T* left, const T* right, int64_t rows, int64_t columns, int64_t inner, int64_t leftLanes,
              int64_t rightLanes, int64_t options) {
  const auto has = [&](ProductOption option) { return (options & static_cast<int64_t>(option)) != 0; };
  const Product<T> p{sum,
                     left,
                     right,
                     rows,
                     columns,
                     inner,
                     has(ProductOption::TransposeLeft),
                     has(ProductOption::TransposeRight),
                     has(ProductOption::Overwrite)};
  if (rows == 0 || columns == 0 || inner == 0) {
    if (p.overwrites) std::fill_n(sum, rows * columns * std::max({leftLanes, rightLanes, int64_t{1}}), 0);
    return;
  }
  if (leftLanes > 1) return multiplyLeftLanes(p, leftLanes);
  if (rightLanes > 1) return multiplyRightLanes(p, rightLanes);
  multiplyScalars(p);
}

} // namespace

void talus_matrix_product_f64(double* sum, const double* left, const double* right, int64_t rows, int64_t columns,
                              int64_t inner, int64_t leftLanes, int64_t rightLanes, int64_t options) {
  multiply(sum, left, right, rows, columns, inner, leftLanes, rightLanes, options);
}

void talus_matrix_product_f32(float* sum, const float* left, const float* right, int64_t rows, int64_t columns,
                              int64_t inner, int64_t leftLanes, int64_t rightLanes, int64_t options) {
  multiply(sum, left, right, rows, columns, inner, leftLanes, rightLanes, options);
}

} // namespace talus::runtime
