// Factorizations of square matrices: plain loops for small ones, and LAPACK for large ones.
#pragma once

#include "runtime/Runtime.h"

#include <utility>

namespace talus::runtime {

/// A matrix in row order, on the runtime's own heap.
class Dense {
public:
  /// A matrix of zeros.
  Dense(int64_t rows, int64_t columns);
  Dense(const Array<double>& source, int64_t rows, int64_t columns);
  Dense(Dense&& other) noexcept : rows(other.rows), columns(other.columns), elements(other.take()) {}
  Dense(const Dense&) = delete;
  Dense& operator=(const Dense&) = delete;
  Dense& operator=(Dense&&) = delete;
  ~Dense() { release(elements.capacity != 0 ? elements.data : nullptr); }

  /// Shows `source` with no copy. It is only to be read.
  static Dense view(const Array<double>& source, int64_t rows, int64_t columns);
  static Dense identity(int64_t n);

  double* operator[](int64_t row) const { return elements.data + (row * columns); }
  /// Hands the elements over.
  Array<double> take() { return std::exchange(elements, {}); }

  void swapRows(int64_t first, int64_t second);
  void swapColumns(int64_t first, int64_t second);
  /// The matrix must be square.
  void transpose();

  int64_t rows;
  int64_t columns;

private:
  /// A view has no capacity.
  Array<double> elements;
};

struct Triangle {
  bool isLower;
  bool hasUnitDiagonal = false;
  bool isTransposed = false;
};

/// fraction · 2^exponent. The exponent is kept apart, since the partial products may overflow where the whole does not.
struct WideProduct {
  double fraction = 1;
  int exponent = 0;

  void multiplyBy(double factor);
};

/// Clears the column under pivot k, and keeps the multipliers there.
void eliminate(Dense& a, int64_t k);

/// Replaces `b` with the solution of t · x = b, where t is a triangle of `a`.
void substitute(const Dense& a, Triangle triangle, Dense& b);

/// Replaces `a` with its lower Cholesky factor. Gives 0, or the size of the first leading block that is not positive
/// definite.
int64_t factorCholesky(Dense& a);

/// P · A = L · U, with partial pivoting.
class LuFactors {
public:
  explicit LuFactors(Dense a);

  /// Whether some pivot is zero, or is no more than the rounding error of the sum that made it.
  bool isSingular() const;
  /// It is multiplied by 2 to the power `exponent`.
  double determinant(int exponent = 0) const;
  double logMagnitudeOfDeterminant() const;
  /// Replaces `b` with the solution of A · x = b.
  void solve(Dense& b) const;
  /// The row that step k swapped with row k.
  int64_t pivot(int64_t k) const { return pivots[k] - 1; }
  /// Hands over L and U, in one matrix.
  Array<double> take() { return factors.take(); }

private:
  Dense factors;
  /// Step k swapped row k with the row given here, which is counted from 1 as LAPACK does.
  struct Pivots : Array<int> {
    ~Pivots() { release(data); }
  } pivots;
};

} // namespace talus::runtime
