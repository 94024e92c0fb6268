// Sparse LU factorization by SuperLU, which is loaded on first use.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace talus::runtime {

/// A square matrix in compressed columns, with SuperLU's integers.
struct Columns {
  std::vector<int> starts{0};
  std::vector<int> rows;
  std::vector<double> values;

  int size() const { return static_cast<int>(starts.size()) - 1; }
  void add(int row, double value) {
    rows.push_back(row);
    values.push_back(value);
  }
  void endColumn();
};

/// With its row i moved to `rowPlaces[i]` and its column j to `columnPlaces[j]`, the matrix is
/// (1 + lower) · (pivots + upper).
struct SparseFactors {
  std::vector<int> rowPlaces;
  std::vector<int> columnPlaces;
  Columns lower;
  Columns upper;
  std::vector<double> pivots;
};

/// Whether a row or column with so many entries must be eliminated last, lest it fill the factors.
inline bool isDenseLine(int64_t entries, int64_t size) { return entries * entries > 100 * size; }

/// None if a pivot is exactly zero. Some order of the rows must put a stored entry at each place of the diagonal.
std::optional<SparseFactors> factorBySuperLu(Columns& matrix);

} // namespace talus::runtime
