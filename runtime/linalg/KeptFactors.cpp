// The factorizations that Factors.talus keeps for many solves. They tell of a failure, and do not stop.
#include "runtime/linalg/Factorization.h"

#include <algorithm>
#include <cmath>

namespace talus::runtime {
namespace {

bool isFinite(const Array<double>& elements) {
  return std::ranges::all_of(elements, [](double element) { return std::isfinite(element); });
}

} // namespace

extern "C" {

void talus_factor_cholesky(const Array<double>* a, const int64_t* n, Array<double>* l, bool* isDefinite) {
  Dense factor(*a, *n, *n);
  const bool isComplete = factorCholesky(factor) == 0;
  *l = factor.take();
  *isDefinite = isComplete && isFinite(*l);
}

void talus_factor_lu(const Array<double>* a, const int64_t* n, Array<double>* factors, Array<int64_t>* pivots,
                     bool* isRegular) {
  LuFactors found(Dense(*a, *n, *n));
  const bool isSingular = found.isSingular();
  *pivots = makeArray<int64_t>(*n);
  for (int64_t k = 0; k < *n; ++k) (*pivots)[k] = found.pivot(k);
  *factors = found.take();
  *isRegular = !isSingular && isFinite(*factors);
}

void talus_solve_lu(const Array<double>* factors, const Array<int64_t>* pivots, const Array<double>* b,
                    const int64_t* columns, const bool* transposed, Array<double>* x) {
  const int64_t n = pivots->count;
  const Dense both = Dense::view(*factors, n, n);
  const Triangle lower{.isLower = true, .hasUnitDiagonal = true, .isTransposed = *transposed};
  const Triangle upper{.isLower = false, .isTransposed = *transposed};
  Dense solution(*b, n, *columns);
  for (int64_t k = 0; !*transposed && k < n; ++k) solution.swapRows(k, (*pivots)[k]);
  substitute(both, *transposed ? upper : lower, solution);
  substitute(both, *transposed ? lower : upper, solution);
  for (int64_t k = n - 1; *transposed && k >= 0; --k) solution.swapRows(k, (*pivots)[k]);
  *x = solution.take();
}
}

} // namespace talus::runtime
