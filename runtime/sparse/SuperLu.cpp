#include "runtime/sparse/SuperLu.h"

#include "runtime/Runtime.h"
#include "runtime/linalg/Blas.h"

#include <dlfcn.h>
#include <superlu/slu_ddefs.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

namespace talus::runtime {
namespace {

void* loadLibrary() {
  // It calls OpenBLAS, which must not be loaded where the process's limits leave no room for it.
  if (!loadBlas()) stop("a sparse solve needs OpenBLAS, which is not installed or has no room within 'ulimit'");
  static const std::string name = "libsuperlu.so." + std::to_string(SUPERLU_MAJOR_VERSION);
  static void* const library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) stop("a sparse solve needs SuperLU, but " + name + " is missing; Debian has it in 'libsuperlu5'");
  return library;
}

#define SUPERLU(function) reinterpret_cast<decltype(&(function))>(dlsym(loadLibrary(), #function))

/// The matrix as SuperLU takes it.
struct View {
  explicit View(Columns& columns)
      : store{columns.starts.back(), columns.values.data(), columns.rows.data(), columns.starts.data()},
        matrix{SLU_NC, SLU_D, SLU_GE, columns.size(), columns.size(), &store} {}
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  NCformat store;
  SuperMatrix matrix;
};

std::span<const int> rowsOf(const Columns& matrix, int column) {
  return {matrix.rows.data() + matrix.starts[column], matrix.rows.data() + matrix.starts[column + 1]};
}

/// For each i, whether row i or column i is dense.
std::vector<bool> findDenseLines(const Columns& matrix) {
  std::vector<bool> dense(matrix.size());
  std::vector<int> inRow(matrix.size());
  for (const int row : matrix.rows) ++inRow[row];
  for (int i = 0; i < matrix.size(); ++i)
    dense[i] = isDenseLine(std::max<int64_t>(inRow[i], std::ssize(rowsOf(matrix, i))), matrix.size());
  return dense;
}

/// Whether the pivots can be expected on the diagonal: that is large enough, and most entries have a mirror image.
bool suitsDiagonalPivots(const Columns& matrix, const std::vector<bool>& isDense, double threshold) {
  int64_t mirrored = 0;
  int excused = 0;
  for (int column = 0; column < matrix.size(); ++column) {
    double diagonal = 0;
    double largest = 0;
    for (int place = matrix.starts[column]; place < matrix.starts[column + 1]; ++place) {
      const int row = matrix.rows[place];
      mirrored += std::ranges::binary_search(rowsOf(matrix, row), column);
      largest = std::max(largest, std::abs(matrix.values[place]));
      if (row == column) diagonal = std::abs(matrix.values[place]);
    }
    // A few dense lines, such as constraints, come last, when their diagonal has been filled in.
    if (diagonal <= threshold * largest && (!isDense[column] || ++excused > std::sqrt(matrix.size()))) return false;
  }
  return 2 * mirrored > matrix.starts.back();
}

/// Minimum degree takes quadratic time with a dense row or column, so those are left out of it and go last.
std::vector<int> orderSymmetrically(const Columns& matrix, const std::vector<bool>& isDense) {
  const int n = matrix.size();
  Columns rest;
  for (int column = 0; column < n; ++column) {
    for (const int row : rowsOf(matrix, column))
      if (row == column || (!isDense[row] && !isDense[column])) rest.rows.push_back(row);
    rest.endColumn();
  }
  std::vector<int> places(n);
  View view(rest);
  SUPERLU(get_perm_c)(MMD_AT_PLUS_A, &view.matrix, places.data());
  std::vector<int> order(n);
  for (int line = 0; line < n; ++line) order[places[line]] = line;
  int next = 0;
  for (const bool takesDense : {false, true})
    for (const int line : order)
      if (isDense[line] == takesDense) places[line] = next++;
  return places;
}

/// SuperLU keeps neighbouring columns of L that have the same rows as one block, with their square of U on top.
void unpack(const SCformat& blocks, const NCformat& rest, int n, SparseFactors& factors) {
  const auto* blockValues = static_cast<const double*>(blocks.nzval);
  const auto* restValues = static_cast<const double*>(rest.nzval);
  for (int column = 0; column < n; ++column) {
    for (int place = rest.colptr[column]; place < rest.colptr[column + 1]; ++place)
      if (restValues[place] != 0) factors.upper.add(rest.rowind[place], restValues[place]);
    const int* rows = blocks.rowind + blocks.rowind_colptr[blocks.sup_to_col[blocks.col_to_sup[column]]];
    for (int place = blocks.nzval_colptr[column]; place < blocks.nzval_colptr[column + 1]; ++place) {
      const int row = *rows++;
      if (row == column) {
        factors.pivots.push_back(blockValues[place]);
      } else if (blockValues[place] != 0) {
        (row < column ? factors.upper : factors.lower).add(row, blockValues[place]);
      }
    }
    factors.lower.endColumn();
    factors.upper.endColumn();
  }
}

} // namespace

void Columns::endColumn() {
  if (rows.size() > INT32_MAX) stop("the matrix has too many entries for a sparse solve");
  starts.push_back(static_cast<int>(rows.size()));
}

std::optional<SparseFactors> factorBySuperLu(Columns& matrix) {
  const int n = matrix.size();
  // SuperLU's first guess at the factors' size is 30 times the matrix's, and must fit an `int`.
  constexpr int mostEntries = INT32_MAX / 30;
  if (matrix.starts.back() > mostEntries)
    stop("a sparse solve takes at most " + std::to_string(mostEntries) + " entries, but the matrix has " +
         std::to_string(matrix.starts.back()));
  View original(matrix);
  SparseFactors factors{std::vector<int>(n), std::vector<int>(n)};
  superlu_options_t options{};
  SUPERLU(set_default_options)(&options);
  constexpr double diagonalThreshold = 0.1;
  if (const std::vector<bool> isDense = findDenseLines(matrix);
      suitsDiagonalPivots(matrix, isDense, diagonalThreshold)) {
    options.SymmetricMode = YES;
    options.DiagPivotThresh = diagonalThreshold;
    factors.columnPlaces = orderSymmetrically(matrix, isDense);
  } else {
    SUPERLU(get_perm_c)(COLAMD, &original.matrix, factors.columnPlaces.data());
  }

  std::vector<int> tree(n);
  SuperMatrix ordered{};
  SuperMatrix lower{};
  SuperMatrix upper{};
  GlobalLU_t storage{};
  SuperLUStat_t statistics{};
  int status = 0;
  SUPERLU(StatInit)(&statistics);
  SUPERLU(sp_preorder)(&options, &original.matrix, factors.columnPlaces.data(), tree.data(), &ordered);
  {
    const BlasTurn turn;
    const int panelWidth = SUPERLU(sp_ienv)(1);
    const int relaxation = SUPERLU(sp_ienv)(2);
    SUPERLU(dgstrf)(&options, &ordered, relaxation, panelWidth, tree.data(), nullptr, 0, factors.columnPlaces.data(),
                    factors.rowPlaces.data(), &lower, &upper, &storage, &statistics, &status);
  }
  SUPERLU(Destroy_CompCol_Permuted)(&ordered);
  SUPERLU(StatFree)(&statistics);
  if (status < 0 || status > n) stop("out of memory in the factorization of a sparse matrix");
  if (status == 0) unpack(*static_cast<SCformat*>(lower.Store), *static_cast<NCformat*>(upper.Store), n, factors);
  SUPERLU(Destroy_SuperNode_Matrix)(&lower);
  SUPERLU(Destroy_CompCol_Matrix)(&upper);
  return status == 0 ? std::optional(std::move(factors)) : std::nullopt;
}

} // namespace talus::runtime
