// `eigh`, `svd` and `qr`, by LAPACK. It works in column order, so a `Dense` of its holds a column in each row.
#include "runtime/Limits.h"
#include "runtime/linalg/Blas.h"
#include "runtime/linalg/Factorization.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <limits>
#include <span>
#include <string>

namespace talus::runtime {
namespace {

Dense transposed(const Dense& a) {
  constexpr int64_t tile = 16;
  Dense result(a.columns, a.rows);
  for (int64_t top = 0; top < a.rows; top += tile)
    for (int64_t j = 0; j < a.columns; ++j)
      for (int64_t i = top; i < std::min(top + tile, a.rows); ++i) result[j][i] = a[i][j];
  return result;
}

std::span<double> rowOf(const Dense& a, int64_t i) { return {a[i], a[i + 1]}; }

void negate(std::span<double> vector) {
  for (double& element : vector) element = 0 - element;
}

/// One call of a decomposition, with what its messages need.
class Problem {
public:
  Problem(std::string_view name, int64_t rows, int64_t columns)
      : name(name), rows(countOf(static_cast<double>(rows))), columns(countOf(static_cast<double>(columns))) {}

  [[noreturn]] void fail(const std::string& cause) const {
    stop("'" + std::string(name) + "' of a matrix of shape " + std::to_string(rows) + " × " + std::to_string(columns) +
         " " + cause);
  }

  const Blas& lapack() const {
    const Blas* blas = loadBlas();
    if (blas) return *blas;
    fail(std::string("needs the library libopenblas.so.0, which cannot be loaded; install the package libopenblas0") +
         (addressSpaceLimit() ? ", and leave it 200 MiB under 'ulimit -v'" : ""));
  }

  void requireFinite(const Dense& byColumns) const {
    const double* end = byColumns[byColumns.rows];
    const double* found = std::find_if<const double*>(byColumns[0], end, [](double x) { return !std::isfinite(x); });
    if (found == end) return;
    const int64_t place = found - byColumns[0];
    fail(std::string("met ") + (std::isnan(*found) ? "NaN" : "an infinity") + " in row " +
         std::to_string(place % rows) + ", column " + std::to_string(place / rows));
  }

  /// Runs a routine twice: to learn how much room it wants, and then with that room.
  template <class Routine> void run(Routine routine) const {
    double wanted = 0;
    int size = -1;
    int status = 0;
    routine(&wanted, &size, &status);
    size = countOf(wanted);
    const Room<double> work(size);
    routine(work.data, &size, &status);
    if (status != 0) fail("did not converge");
  }

  template <class T> struct Room : Array<T> {
    explicit Room(int64_t count) : Array<T>(makeArray<T>(count)) {}
    Room(const Room&) = delete;
    Room& operator=(const Room&) = delete;
    ~Room() { release(this->data); }
  };

  int countOf(double count) const {
    if (!(count >= 0 && count <= INT_MAX))
      stop("'" + std::string(name) + "' has a matrix that is too large for LAPACK");
    return static_cast<int>(count);
  }

  std::string_view name;
  int rows;
  int columns;
};

/// Says how far rounding may have moved each eigenvalue or singular value.
class Uncertainty {
public:
  Uncertainty(const Dense& a, bool isSymmetric, double precision)
      : rowSizes(1, a.rows), columnSizes(1, a.columns),
        relative((4 * precision) + (8 * std::sqrt(std::max(a.rows, a.columns)) * epsilon)) {
    const auto raise = [](double& size, double element) { size = std::max(size, std::abs(element)); };
    for (int64_t i = 0; i < a.rows; ++i) {
      for (int64_t j = 0; j < (isSymmetric ? i + 1 : a.columns); ++j) {
        raise(rowSizes[0][i], a[i][j]);
        raise(columnSizes[0][j], a[i][j]);
      }
    }
    for (int64_t i = 0; isSymmetric && i < a.rows; ++i)
      rowSizes[0][i] = columnSizes[0][i] = std::max(rowSizes[0][i], columnSizes[0][i]);
  }

  double ofAny(double largestValue) const { return relative * largestValue; }

  /// A bound by the elements that the value's vectors meet. It tells apart the small values of a graded matrix.
  double ofOne(const double* left, const double* right) const {
    return relative * weigh(left, rowSizes) * weigh(right, columnSizes);
  }

private:
  static constexpr double epsilon = std::numeric_limits<double>::epsilon();

  static double weigh(const double* vector, const Dense& sizes) {
    double total = 0;
    for (int64_t k = 0; k < sizes.columns; ++k) total += std::abs(vector[k]) * std::sqrt(sizes[0][k]);
    return total;
  }

  Dense rowSizes;
  Dense columnSizes;
  double relative;
};

/// Makes values that only rounding tells apart equal, so that a symmetric function of them has equal slopes in them,
/// and the rules can see that they repeat. Singular values also merge with 0.
///
/// Repeated values merge with a power of 2 as well. A body at rest has stretches of 1, where its slopes cancel to
/// nothing, and only exact products leave those slopes equal.
void mergeRepeated(std::span<double> values, const Dense& left, const Dense& right, const Uncertainty& uncertainty,
                   bool mergesWithZero) {
  const double atMost = uncertainty.ofAny(std::max(std::abs(values.front()), std::abs(values.back())));
  const auto isNear = [&](int64_t i, double other) {
    const double gap = std::abs(values[i] - other);
    return gap <= atMost && gap <= uncertainty.ofOne(left[i], right[i]);
  };
  const int64_t count = std::ssize(values);
  for (int64_t first = 0, end = 1; first < count; first = end++) {
    double excess = 0;
    for (; end < count && (isNear(end, values[end - 1]) || isNear(end - 1, values[end])); ++end)
      excess += values[end] - values[first];
    double merged = values[first] + (excess / static_cast<double>(end - first));
    if (end - first > 1) {
      const double power = std::copysign(std::exp2(std::round(std::log2(std::abs(merged)))), merged);
      if (isNear(first, power) && isNear(end - 1, power)) merged = power;
    }
    if (mergesWithZero && end == count && isNear(end - 1, 0)) merged = 0;
    std::fill(&values[first], values.data() + end, merged);
  }
}

/// Whether the first element that is over 0.55 of the largest is negative. The largest alone would not do: symmetric
/// problems have ties for it, and rounding would then flip the vector.
bool pointsBackwards(std::span<const double> vector) {
  const auto size = [](double element) { return std::abs(element); };
  const double threshold = 0.55 * size(std::ranges::max(vector, {}, size));
  const auto leading = std::ranges::find_if(vector, [&](double element) { return size(element) > threshold; });
  return leading != vector.end() && *leading < 0;
}

} // namespace

extern "C" {

void talus_eigh(const Array<double>* a, const int64_t* n, const double* precision, Array<double>* values,
                Array<double>* vectors) {
  *values = *vectors = {};
  if (*n == 0) return;
  const Problem problem("eigh", *n, *n);
  const Dense given = Dense::view(*a, *n, *n);
  Dense basis = transposed(given);
  for (int64_t j = 0; j < *n; ++j) std::fill_n(basis[j], j, 0);
  problem.requireFinite(basis);
  problem.countOf(2 * std::pow(*n + 2, 2));
  Dense found(1, *n);
  const int integerCount = 3 + (5 * problem.rows);
  const Problem::Room<int> integers(integerCount);
  problem.run([&](double* work, const int* size, int* status) {
    problem.lapack().dsyevd("V", "L", &problem.rows, basis[0], &problem.rows, found[0], work, size, integers.data,
                            &integerCount, status, 1, 1);
  });
  mergeRepeated(rowOf(found, 0), basis, basis, Uncertainty(given, true, *precision), false);
  for (int64_t k = 0; k < *n; ++k)
    if (pointsBackwards(rowOf(basis, k))) negate(rowOf(basis, k));
  *vectors = transposed(basis).take();
  *values = found.take();
}

void talus_svd(const Array<double>* a, const int64_t* rows, const int64_t* columns, const double* precision,
               Array<double>* u, Array<double>* values, Array<double>* v) {
  *u = *values = *v = {};
  if (a->count == 0) return;
  const Problem problem("svd", *rows, *columns);
  const int count = std::min(problem.rows, problem.columns);
  const Dense given = Dense::view(*a, *rows, *columns);
  const Dense byColumns = transposed(given);
  problem.requireFinite(byColumns);
  problem.countOf(4 * std::pow(count + 1, 2));
  Dense found(1, count);
  const Dense left(count, *rows);
  const Dense rightByRows(*columns, count);
  const Problem::Room<int> integers(int64_t{8} * count);
  problem.run([&](double* work, const int* size, int* status) {
    problem.lapack().dgesdd("S", &problem.rows, &problem.columns, byColumns[0], &problem.rows, found[0], left[0],
                            &problem.rows, rightByRows[0], &count, work, size, integers.data, status, 1);
  });
  const Dense right = transposed(rightByRows);
  mergeRepeated(rowOf(found, 0), left, right, Uncertainty(given, false, *precision), true);
  // The shorter vectors choose the signs, since they alone stay smooth where a value passes through 0.
  for (int64_t k = 0; k < count; ++k) {
    if (!pointsBackwards(rowOf(*rows < *columns ? left : right, k))) continue;
    negate(rowOf(left, k));
    negate(rowOf(right, k));
  }
  *u = transposed(left).take();
  *v = transposed(right).take();
  *values = found.take();
}

void talus_qr(const Array<double>* a, const int64_t* rows, const int64_t* columns, Array<double>* q, Array<double>* r) {
  *q = *r = {};
  if (a->count == 0) return;
  const Problem problem("qr", *rows, *columns);
  const int count = std::min(problem.rows, problem.columns);
  Dense factors = transposed(Dense::view(*a, *rows, *columns));
  problem.requireFinite(factors);
  const Dense scales(1, count);
  problem.run([&](double* work, const int* size, int* status) {
    problem.lapack().dgeqrf(&problem.rows, &problem.columns, factors[0], &problem.rows, scales[0], work, size, status);
  });
  Dense triangle(count, *columns);
  for (int64_t j = 0; j < *columns; ++j)
    for (int64_t i = 0; i < std::min<int64_t>(j + 1, count); ++i) triangle[i][j] = factors[j][i];
  problem.run([&](double* work, const int* size, int* status) {
    problem.lapack().dorgqr(&problem.rows, &count, &count, factors[0], &problem.rows, scales[0], work, size, status);
  });
  for (int64_t k = 0; k < count; ++k) {
    if (!std::signbit(triangle[k][k])) continue;
    negate(rowOf(triangle, k));
    negate(rowOf(factors, k));
  }
  factors.rows = count;
  *q = transposed(factors).take();
  *r = triangle.take();
}
}

} // namespace talus::runtime
