// OpenBLAS and its LAPACK, loaded when a program first meets a large matrix, so that the others start quickly.
#pragma once

#include <cstddef>

namespace talus::runtime {

struct Blas {
  /// The values of CBLAS's enums.
  enum Option : int {
    RowMajor = 101,
    Plain = 111,
    Transposed = 112,
    Upper = 121,
    Lower = 122,
    NonUnitDiagonal = 131,
    UnitDiagonal = 132,
    LeftSide = 141
  };

  template <class T>
  using Gemm = void (*)(Option layout, Option left, Option right, int rows, int columns, int inner, T scale, const T* a,
                        int aStride, const T* b, int bStride, T sumScale, T* sum, int sumStride);

  Gemm<double> dgemm;
  Gemm<float> sgemm;
  void (*dtrsm)(Option layout, Option side, Option triangle, Option transposition, Option diagonal, int rows,
                int columns, double scale, const double* a, int aStride, double* b, int bStride);
  void (*dgetrf)(const int* rows, const int* columns, double* a, const int* stride, int* pivots, int* status);
  void (*dpotrf)(const char* triangle, const int* n, double* a, const int* stride, int* status, size_t triangleLength);
};

/// Null where OpenBLAS is not installed. The runtime's own loops then do the work.
const Blas* loadBlas();

} // namespace talus::runtime
