// Determinants and cofactors. Each may be in range where the other, or a step of the elimination, is not. So a matrix
// with very large or small elements is first scaled by powers of two, which changes no digit.
#include "runtime/linalg/Factorization.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace talus::runtime {
namespace {

bool hasExponent(double x) { return x != 0 && std::isfinite(x); }

/// A[i][j] = B[i][j] · 2^(rows[i] + columns[j]), where B's rows and columns have their largest elements near 1.
class Balance {
public:
  Balance(const Array<double>& elements, int64_t n) : elements(elements), n(n) {
    auto isExtreme = [](double x) { return (std::abs(x) > 0x1p250 || std::abs(x) < 0x1p-250) && hasExponent(x); };
    if (std::ranges::none_of(elements, isExtreme)) return;
    rows = largestExponents([](int64_t i, int64_t) { return i; });
    columns = largestExponents([](int64_t, int64_t j) { return j; });
    // An element that would underflow may be one that matters.
    bool losesOne = false;
    forEachExponent([&](int64_t, int64_t, int exponent) { losesOne |= exponent < -900; });
    if (losesOne) rows = columns = {};
  }

  Dense balanced() const {
    Dense b(elements, n, n);
    for (int64_t i = 0; i < n && !rows.empty(); ++i)
      for (int64_t j = 0; j < n; ++j) b[i][j] = std::ldexp(b[i][j], -exponentAt(i, j));
    return b;
  }

  int exponentAt(int64_t i, int64_t j) const {
    return (rows.empty() ? 0 : rows[i]) + (columns.empty() ? 0 : columns[j]);
  }
  /// det A is det B times 2 to this power.
  int total() const { return std::reduce(rows.begin(), rows.end()) + std::reduce(columns.begin(), columns.end()); }
  bool scales() const { return !rows.empty(); }

private:
  /// Visits the exponents of the elements, as they are scaled so far.
  template <class Visit> void forEachExponent(Visit visit) const {
    for (int64_t i = 0; i < n; ++i)
      for (int64_t j = 0; j < n; ++j)
        if (const double x = elements[(i * n) + j]; hasExponent(x)) visit(i, j, std::ilogb(x) - exponentAt(i, j));
  }

  template <class Line> std::vector<int> largestExponents(Line lineOf) const {
    std::vector<int> largest(n, INT_MIN);
    forEachExponent(
        [&](int64_t i, int64_t j, int exponent) { largest[lineOf(i, j)] = std::max(largest[lineOf(i, j)], exponent); });
    std::ranges::replace(largest, INT_MIN, 0);
    return largest;
  }

  const Array<double>& elements;
  int64_t n;
  std::vector<int> rows;
  std::vector<int> columns;
};

/// The row and column of the largest element from row and column k on.
std::pair<int64_t, int64_t> findLargest(const Dense& a, int64_t k) {
  std::pair place(k, k);
  for (int64_t i = k; i < a.rows; ++i)
    for (int64_t j = k; j < a.rows; ++j)
      if (std::abs(a[i][j]) > std::abs(a[place.first][place.second])) place = {i, j};
  return place;
}

/// `matrix` times 2 to the power `exponent`.
struct Adjugate {
  Dense matrix;
  int exponent = 0;
};

/// With complete pivoting, P·A·Q = L·U has any zero pivots last. If only the very last may be zero, U's adjugate is
/// det(V) · V⁻¹ · diag(d, …, d, 1), where d is that pivot and V is U with 1 in its place. Otherwise it is zero.
Adjugate adjugateByCompletePivoting(Dense a) {
  const int64_t n = a.rows;
  Dense adjugate = Dense::identity(n);
  Dense swappedColumns(1, n);
  WideProduct scale;
  for (int64_t k = 0; k + 1 < n; ++k) {
    const auto [row, column] = findLargest(a, k);
    if (a[row][column] == 0) return {{n, n}};
    a.swapRows(k, row);
    adjugate.swapRows(k, row);
    a.swapColumns(k, column);
    swappedColumns[0][k] = static_cast<double>(column);
    scale.multiplyBy((row == k) == (column == k) ? a[k][k] : -a[k][k]);
    eliminate(a, k);
  }
  const double lastPivot = std::exchange(a[n - 1][n - 1], 1);
  substitute(a, {.isLower = true, .hasUnitDiagonal = true}, adjugate);
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j < n; ++j) adjugate[i][j] *= i + 1 < n ? scale.fraction * lastPivot : scale.fraction;
  substitute(a, {.isLower = false}, adjugate);
  for (int64_t k = n - 2; k >= 0; --k) adjugate.swapRows(k, static_cast<int64_t>(swappedColumns[0][k]));
  return {std::move(adjugate), scale.exponent};
}

Adjugate adjugate(const Balance& balance, int64_t n) {
  const LuFactors factors(balance.balanced());
  const double determinant = factors.determinant();
  if (!std::isnormal(determinant) || factors.isSingular()) return adjugateByCompletePivoting(balance.balanced());
  // A determinant near the end of the range would leave the solve no room.
  int exponent = 0;
  const bool isModerate = std::abs(determinant) < 0x1p500 && std::abs(determinant) > 0x1p-500;
  const double scale = isModerate ? determinant : std::frexp(determinant, &exponent);
  Dense result(n, n);
  for (int64_t i = 0; i < n; ++i) result[i][i] = scale;
  factors.solve(result);
  if (!isModerate && !std::all_of(result[0], result[n], [](double x) { return std::isfinite(x); }))
    return adjugateByCompletePivoting(balance.balanced());
  return {std::move(result), exponent};
}

} // namespace

extern "C" {

void talus_determinant(const Array<double>* a, const int64_t* n, double* result) {
  const Balance balance(*a, *n);
  *result = LuFactors(balance.balanced()).determinant(balance.total());
}

void talus_log_determinant(const Array<double>* a, const int64_t* n, double* result) {
  const Balance balance(*a, *n);
  *result = LuFactors(balance.balanced()).logMagnitudeOfDeterminant() + (balance.total() * std::numbers::ln2);
}

/// The derivative of the determinant with respect to each element. It is right for a singular matrix too.
void talus_cofactors(const Array<double>* a, const int64_t* n, Array<double>* result) {
  const Balance balance(*a, *n);
  auto [cofactors, exponent] = adjugate(balance, *n);
  cofactors.transpose();
  const bool isScaled = exponent != 0 || balance.scales();
  exponent += balance.total();
  for (int64_t i = 0; i < *n && isScaled; ++i)
    for (int64_t j = 0; j < *n; ++j) cofactors[i][j] = std::ldexp(cofactors[i][j], exponent - balance.exponentAt(i, j));
  *result = cofactors.take();
}
}

} // namespace talus::runtime
