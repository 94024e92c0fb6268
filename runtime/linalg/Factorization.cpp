#include "runtime/linalg/Factorization.h"

#include "runtime/linalg/Blas.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace talus::runtime {
namespace {

/// Below this size, plain loops are faster than LAPACK's calls, and spare a small program the loading of OpenBLAS.
const Blas* blasFor(int64_t n) { return n >= 64 ? loadBlas() : nullptr; }

void subtractMultiple(double* __restrict target, const double* __restrict source, double factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) target[i] -= factor * source[i];
}

int64_t factorCholeskyByLoops(Dense& a) {
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      double rest = a[i][j];
      for (int64_t k = 0; k < j; ++k) rest -= a[i][k] * a[j][k];
      if (j == i && !(rest > 0)) return i + 1;
      a[i][j] = j == i ? std::sqrt(rest) : rest / a[j][j];
    }
  }
  return 0;
}

} // namespace

Dense::Dense(int64_t rows, int64_t columns)
    : rows(rows), columns(columns), elements(makeArray<double>(rows * columns)) {
  std::fill(elements.begin(), elements.end(), 0);
}

Dense::Dense(const Array<double>& source, int64_t rows, int64_t columns)
    : rows(rows), columns(columns), elements(makeArray<double>(source.count)) {
  std::copy(source.begin(), source.end(), elements.begin());
}

Dense Dense::view(const Array<double>& source, int64_t rows, int64_t columns) {
  Dense shown(0, columns);
  shown.rows = rows;
  shown.elements = {source.data, source.count, 0};
  return shown;
}

Dense Dense::identity(int64_t n) {
  Dense result(n, n);
  for (int64_t i = 0; i < n; ++i) result[i][i] = 1;
  return result;
}

void Dense::swapRows(int64_t first, int64_t second) {
  if (first != second) std::swap_ranges((*this)[first], (*this)[first + 1], (*this)[second]);
}

void Dense::swapColumns(int64_t first, int64_t second) {
  for (int64_t i = 0; i < rows; ++i) std::swap((*this)[i][first], (*this)[i][second]);
}

void Dense::transpose() {
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < i; ++j) std::swap((*this)[i][j], (*this)[j][i]);
}

void eliminate(Dense& a, int64_t k) {
  if (a[k][k] == 0) return;
  for (int64_t i = k + 1; i < a.rows; ++i) {
    a[i][k] /= a[k][k];
    subtractMultiple(a[i] + k + 1, a[k] + k + 1, a[i][k], a.rows - k - 1);
  }
}

void substitute(const Dense& a, Triangle triangle, Dense& b) {
  const int64_t n = a.rows;
  if (b.columns == 0) return;
  if (const Blas* blas = blasFor(n)) {
    const int size = static_cast<int>(n);
    const int columns = static_cast<int>(b.columns);
    return blas->dtrsm(Blas::RowMajor, Blas::LeftSide, triangle.isLower ? Blas::Lower : Blas::Upper,
                       triangle.isTransposed ? Blas::Transposed : Blas::Plain,
                       triangle.hasUnitDiagonal ? Blas::UnitDiagonal : Blas::NonUnitDiagonal, size, columns, 1, a[0],
                       size, b[0], columns);
  }
  const bool runsDown = triangle.isLower != triangle.isTransposed;
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = runsDown ? step : n - 1 - step;
    for (int64_t k = runsDown ? 0 : i + 1; k < (runsDown ? i : n); ++k)
      subtractMultiple(b[i], b[k], triangle.isTransposed ? a[k][i] : a[i][k], b.columns);
    if (triangle.hasUnitDiagonal) continue;
    for (int64_t j = 0; j < b.columns; ++j) b[i][j] /= a[i][i];
  }
}

int64_t factorCholesky(Dense& a) {
  for (int64_t i = 0; i < a.rows; ++i) std::fill(a[i] + i + 1, a[i + 1], 0);
  const Blas* blas = blasFor(a.rows);
  if (!blas) return factorCholeskyByLoops(a);
  // LAPACK reads in column order, so it sees the transpose: our lower triangle is its upper one.
  const int n = static_cast<int>(a.rows);
  int status = 0;
  blas->dpotrf("U", &n, a[0], &n, &status, 1);
  // OpenBLAS tests each pivot with `<= 0`, which a NaN passes.
  for (int i = 0; i < (status == 0 ? n : status); ++i)
    if (std::isnan(a[i][i])) return i + 1;
  return status;
}

LuFactors::LuFactors(Dense a) : factors(std::move(a)), pivots{makeArray<int>(factors.rows)} {
  const int n = static_cast<int>(factors.rows);
  if (const Blas* blas = blasFor(n)) {
    int status = 0;
    factors.transpose();
    blas->dgetrf(&n, &n, factors[0], &n, pivots.data, &status);
    factors.transpose();
    return;
  }
  for (int k = 0; k < n; ++k) {
    int pivot = k;
    for (int i = k + 1; i < n; ++i)
      if (std::abs(factors[i][k]) > std::abs(factors[pivot][k])) pivot = i;
    pivots[k] = pivot + 1;
    factors.swapRows(k, pivot);
    eliminate(factors, k);
  }
}

bool LuFactors::isSingular() const {
  for (int64_t k = 0; k < factors.rows; ++k) {
    double cancelled = 0;
    for (int64_t j = 0; j < k; ++j) cancelled += std::abs(factors[k][j] * factors[j][k]);
    const double noise = std::isfinite(cancelled) ? std::numeric_limits<double>::epsilon() * cancelled : 0;
    if (std::abs(factors[k][k]) <= noise) return true;
  }
  return false;
}

void WideProduct::multiplyBy(double factor) {
  int shift = 0;
  fraction = std::frexp(fraction * factor, &shift);
  exponent += shift;
}

double LuFactors::determinant(int exponent) const {
  WideProduct product{.exponent = exponent};
  for (int64_t k = 0; k < factors.rows; ++k) product.multiplyBy(pivots[k] == k + 1 ? factors[k][k] : -factors[k][k]);
  return product.fraction == 0 ? 0 : std::ldexp(product.fraction, product.exponent);
}

double LuFactors::logMagnitudeOfDeterminant() const {
  double total = 0;
  for (int64_t k = 0; k < factors.rows; ++k) total += std::log(std::abs(factors[k][k]));
  return total;
}

void LuFactors::solve(Dense& b) const {
  for (int64_t k = 0; k < factors.rows; ++k) b.swapRows(k, pivots[k] - 1);
  substitute(factors, {.isLower = true, .hasUnitDiagonal = true}, b);
  substitute(factors, {.isLower = false}, b);
}

} // namespace talus::runtime
