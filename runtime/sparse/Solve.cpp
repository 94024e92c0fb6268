// The sparse direct solve. Its factors are two plain arrays, so that they are values like any other.
//
// A's rows, scaled, are the columns of the matrix M that is factored: M = C·Aᵀ·R, for diagonal R and C.
#include "runtime/sparse/Pattern.h"
#include "runtime/sparse/SuperLu.h"

#include <cmath>
#include <limits>
#include <utility>

namespace talus::runtime {
namespace {

/// Whether each row can have a column of its own. If not, the matrix is singular whatever its values are, and SuperLU
/// would find a column with no row left. Each phase searches for augmenting paths, and visits a column only once.
bool hasFullMatching(PatternView pattern) {
  const int64_t n = pattern.rows();
  Integers owners(n, -1);
  Integers free;
  for (int64_t row = 0; row < n; ++row)
    std::ranges::binary_search(pattern[row], row) ? void(owners[row] = row) : free.push_back(row);
  // How far each row has been searched for a column with no owner.
  Integers tried(n);
  Integers visitedIn(n, -1);
  for (int64_t phase = 0; !free.empty(); ++phase) {
    const size_t before = free.size();
    std::erase_if(free, [&](int64_t start) {
      struct Step {
        int64_t row;
        int64_t next = 0;
        int64_t column = -1;
      };
      for (std::vector<Step> path{{start}}; !path.empty();) {
        Step& step = path.back();
        const std::span<const int64_t> columns = pattern[step.row];
        for (int64_t& k = tried[step.row]; k < std::ssize(columns); ++k) {
          if (owners[columns[k]] >= 0) continue;
          step.column = columns[k];
          for (const Step& taken : path) owners[taken.column] = taken.row;
          return true;
        }
        if (step.next == std::ssize(columns)) {
          path.pop_back();
        } else if (step.column = columns[step.next++]; std::exchange(visitedIn[step.column], phase) != phase) {
          path.push_back({owners[step.column]});
        }
      }
      return false;
    });
    if (free.size() == before) return false;
  }
  return true;
}

/// A power of two near 1 / size, so that scaling rounds nothing.
double scaleFor(double size) { return size == 0 ? 1 : std::ldexp(1.0, std::clamp(-std::ilogb(size), -1000, 1000)); }

/// Whether some pivot is no more than the rounding errors of the eliminations that led to it.
bool hasNoisyPivot(const SparseFactors& factors) {
  const auto& [rowPlaces, columnPlaces, lower, upper, pivots] = factors;
  // Each column counts towards the first later one that it changes.
  std::vector<double> history(pivots.size(), 1);
  std::vector<bool> isCounted(pivots.size());
  for (int k = 0; k < upper.size(); ++k) {
    double above = 0;
    for (int place = upper.starts[k]; place < upper.starts[k + 1]; ++place) {
      const int j = upper.rows[place];
      above += std::abs(upper.values[place]);
      if (!isCounted[j]) history[k] += history[j];
      isCounted[j] = true;
    }
    const double error = std::numeric_limits<double>::epsilon() * std::max(1.0, history[k] / 4);
    constexpr double largestMultiplier = 10;
    if (std::abs(pivots[k]) > error * largestMultiplier * above) continue;
    double cancelled = 0;
    for (int place = upper.starts[k]; place < upper.starts[k + 1]; ++place)
      for (int j = upper.rows[place], below = lower.starts[j]; below < lower.starts[j + 1]; ++below)
        if (lower.rows[below] == k) cancelled += std::abs(lower.values[below] * upper.values[place]);
    if (!(std::abs(pivots[k]) > error * cancelled)) return true;
  }
  return false;
}

template <class T, class... Part> Array<T> concatenated(const Part&... parts) {
  const Array<T> whole = makeArray<T>((std::ssize(parts) + ...));
  T* next = whole.begin();
  ((next = std::ranges::copy(parts, next).out), ...);
  return whole;
}

/// Reads the parts of the two arrays, in the order in which `talus_sparse_factor` joins them.
class Solver {
public:
  Solver(const Array<int64_t>& indices, const Array<double>& numbers, int64_t n, bool transposed)
      : n(n), transposed(transposed), rowPlaces(indices.data), columnPlaces(rowPlaces + n), rowScales(numbers.data),
        columnScales(rowScales + n), pivots(columnScales + n), lower(columnPlaces + n, pivots + n, n),
        upper(lower.next(n)), original(upper.next(n)), work(n), residual(n), bounds(n) {}

  /// Pivots that keep the factors sparse can lose digits. Corrections from the residual win them back.
  void solve(const std::vector<double>& b, std::vector<double>& x) {
    std::ranges::fill(x, 0);
    addSolution(b, x);
    constexpr int mostCorrections = 3;
    for (int corrections = 0; corrections < mostCorrections && hasLargeResidual(b, x); ++corrections)
      addSolution(residual, x);
  }

private:
  /// A matrix in compressed columns. Those of `original` are A's rows.
  struct Lines {
    Lines(const int64_t* starts, const double* values, int64_t n)
        : starts(starts), indices(starts + n + 1), values(values) {}
    Lines next(int64_t n) const { return {indices + starts[n], values + starts[n], n}; }

    void subtractColumn(int64_t k, std::vector<double>& y) const {
      const double factor = y[k];
      for (int64_t place = starts[k]; place < starts[k + 1]; ++place) y[indices[place]] -= values[place] * factor;
    }

    double dotColumn(int64_t k, const std::vector<double>& y) const {
      double sum = 0;
      for (int64_t place = starts[k]; place < starts[k + 1]; ++place) sum += values[place] * y[indices[place]];
      return sum;
    }

    const int64_t* starts;
    const int64_t* indices;
    const double* values;
  };

  void addSolution(const std::vector<double>& b, std::vector<double>& x) {
    if (transposed) {
      for (int64_t i = 0; i < n; ++i) work[rowPlaces[i]] = columnScales[i] * b[i];
      for (int64_t k = 0; k < n; ++k) lower.subtractColumn(k, work);
      for (int64_t k = n - 1; k >= 0; --k) {
        work[k] /= pivots[k];
        upper.subtractColumn(k, work);
      }
      for (int64_t i = 0; i < n; ++i) x[i] += rowScales[i] * work[columnPlaces[i]];
    } else {
      for (int64_t i = 0; i < n; ++i) work[columnPlaces[i]] = rowScales[i] * b[i];
      for (int64_t k = 0; k < n; ++k) work[k] = (work[k] - upper.dotColumn(k, work)) / pivots[k];
      for (int64_t k = n - 1; k >= 0; --k) work[k] -= lower.dotColumn(k, work);
      for (int64_t i = 0; i < n; ++i) x[i] += columnScales[i] * work[rowPlaces[i]];
    }
  }

  /// Whether some element of b − A·x is more than rounding x's largest element would explain.
  bool hasLargeResidual(const std::vector<double>& b, const std::vector<double>& x) {
    residual = b;
    std::ranges::fill(bounds, 0);
    double largest = 0;
    for (int64_t row = 0; row < n; ++row) {
      if (!std::isfinite(x[row])) return false;
      largest = std::max(largest, std::abs(x[row]));
      for (int64_t place = original.starts[row]; place < original.starts[row + 1]; ++place) {
        const int64_t equation = transposed ? original.indices[place] : row;
        residual[equation] -= original.values[place] * x[transposed ? row : original.indices[place]];
        bounds[equation] += std::abs(original.values[place]);
      }
    }
    const double allowed = 32 * std::numeric_limits<double>::epsilon() * largest;
    for (int64_t i = 0; i < n; ++i)
      if (std::abs(residual[i]) > allowed * bounds[i]) return true;
    return false;
  }

  int64_t n;
  bool transposed;
  const int64_t* rowPlaces;
  const int64_t* columnPlaces;
  const double* rowScales;
  const double* columnScales;
  const double* pivots;
  Lines lower;
  Lines upper;
  Lines original;
  std::vector<double> work;
  std::vector<double> residual;
  std::vector<double> bounds;
};

} // namespace

void talus_sparse_factor(const Array<int64_t>* rowStarts, const Array<int64_t>* columnIndices,
                         const Array<double>* values, Array<int64_t>* indices, Array<double>* numbers,
                         bool* isRegular) {
  const PatternView pattern(*rowStarts, *columnIndices);
  const int64_t n = pattern.rows();
  *indices = {};
  *numbers = {};
  *isRegular = n == 0;
  const auto isFinite = [](double number) { return std::isfinite(number); };
  if (n == 0 || !std::ranges::all_of(*values, isFinite) || !hasFullMatching(pattern)) return;

  Columns matrix;
  std::vector<double> rowScales(n);
  std::vector<double> columnScales(n);
  for (int64_t row = 0; row < n; ++row) {
    const std::span<const double> inRow(values->data + pattern.starts[row], pattern.size(row));
    rowScales[row] = scaleFor(std::abs(std::ranges::max(inRow, {}, [](double value) { return std::abs(value); })));
    for (size_t k = 0; const int64_t column : pattern[row]) {
      matrix.add(static_cast<int>(column), rowScales[row] * inRow[k++]);
      columnScales[column] = std::max(columnScales[column], std::abs(matrix.values.back()));
    }
    matrix.endColumn();
  }
  std::ranges::transform(columnScales, columnScales.begin(), scaleFor);
  // A dense row of M is made small, so that it gives a pivot only where no other row can.
  Integers inColumn(n);
  for (const int64_t column : pattern.indices) ++inColumn[column];
  for (int64_t column = 0; column < n; ++column)
    if (isDenseLine(inColumn[column], n))
      columnScales[column] *= scaleFor(1024 * static_cast<double>(inColumn[column]));
  for (size_t place = 0; place < matrix.rows.size(); ++place) matrix.values[place] *= columnScales[matrix.rows[place]];

  const std::optional<SparseFactors> factors = factorBySuperLu(matrix);
  if (!factors || hasNoisyPivot(*factors)) return;
  const auto& [rowPlaces, columnPlaces, lower, upper, pivots] = *factors;
  *indices = concatenated<int64_t>(rowPlaces, columnPlaces, lower.starts, lower.rows, upper.starts, upper.rows,
                                   pattern.starts, pattern.indices);
  *numbers = concatenated<double>(rowScales, columnScales, pivots, lower.values, upper.values,
                                  std::span<const double>(*values));
  *isRegular = true;
}

void talus_sparse_solve(const Array<int64_t>* indices, const Array<double>* numbers, const Array<double>* b,
                        const int64_t* columns, const bool* transposed, Array<double>* x) {
  *x = makeArray<double>(b->count);
  // A pure function may be run where its result is not needed, as for a matrix that has no factors.
  if (b->count == 0 || indices->count == 0) return void(std::ranges::fill(*x, 0));
  const int64_t n = b->count / *columns;
  Solver solver(*indices, *numbers, n, *transposed);
  std::vector<double> rightSide(n);
  std::vector<double> solution(n);
  for (int64_t column = 0; column < *columns; ++column) {
    for (int64_t i = 0; i < n; ++i) rightSide[i] = (*b)[(i * *columns) + column];
    solver.solve(rightSide, solution);
    for (int64_t i = 0; i < n; ++i) (*x)[(i * *columns) + column] = solution[i];
  }
}

} // namespace talus::runtime
