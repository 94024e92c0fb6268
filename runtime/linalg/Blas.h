// OpenBLAS and its LAPACK, loaded when a program first meets a large matrix, so that the others start quickly.
#pragma once

#include <cstddef>

namespace talus::runtime {

/// While one lasts, OpenBLAS works on a single thread, so that its results do not depend on the machine. A host shares
/// that setting, and gets its own back when the last turn ends. `OPENBLAS_NUM_THREADS` overrides all this.
class BlasTurn {
public:
  BlasTurn();
  BlasTurn(const BlasTurn&) = delete;
  BlasTurn& operator=(const BlasTurn&) = delete;
  ~BlasTurn();
};

template <class Signature> struct BlasRoutine;

template <class... Parameters> struct BlasRoutine<void(Parameters...)> {
  BlasRoutine(void (*code)(Parameters...) = nullptr) : code(code) {}

  void operator()(Parameters... arguments) const {
    const BlasTurn turn;
    code(arguments...);
  }

  void (*code)(Parameters...);
};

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
  using Gemm = BlasRoutine<void(Option layout, Option left, Option right, int rows, int columns, int inner, T scale,
                                const T* a, int aStride, const T* b, int bStride, T sumScale, T* sum, int sumStride)>;

  Gemm<double> dgemm;
  Gemm<float> sgemm;
  BlasRoutine<void(Option layout, Option side, Option triangle, Option transposition, Option diagonal, int rows,
                   int columns, double scale, const double* a, int aStride, double* b, int bStride)>
      dtrsm;
  BlasRoutine<void(const int* rows, const int* columns, double* a, const int* stride, int* pivots, int* status)> dgetrf;
  BlasRoutine<void(const char* triangle, const int* n, double* a, const int* stride, int* status,
                   size_t triangleLength)>
      dpotrf;
  BlasRoutine<void(const char* job, const char* triangle, const int* n, double* a, const int* stride, double* values,
                   double* work, const int* workSize, int* integers, const int* integerCount, int* status,
                   size_t jobLength, size_t triangleLength)>
      dsyevd;
  BlasRoutine<void(const char* job, const int* rows, const int* columns, double* a, const int* stride, double* values,
                   double* u, const int* uStride, double* vTransposed, const int* vStride, double* work,
                   const int* workSize, int* integers, int* status, size_t jobLength)>
      dgesdd;
  BlasRoutine<void(const int* rows, const int* columns, double* a, const int* stride, double* scales, double* work,
                   const int* workSize, int* status)>
      dgeqrf;
  BlasRoutine<void(const int* rows, const int* columns, const int* reflections, double* a, const int* stride,
                   const double* scales, double* work, const int* workSize, int* status)>
      dorgqr;
};

/// Null where OpenBLAS is not installed, or the process's limits leave no room for it.
/// The runtime's own loops then do the work.
const Blas* loadBlas();

} // namespace talus::runtime
