// The functions that LinearAlgebra.talus declares. It has checked the shapes.
#include "runtime/linalg/Factorization.h"

#include <cmath>
#include <string>

namespace talus::runtime {

extern "C" {

void talus_solve(const Array<double>* a, const Array<double>* b, const int64_t* n, const int64_t* columns,
                 Array<double>* x) {
  const LuFactors factors(Dense(*a, *n, *n));
  if (factors.isSingular()) stop("the matrix is singular, so it has no inverse and a solve has no single answer");
  Dense solution(*b, *n, *columns);
  factors.solve(solution);
  *x = solution.take();
}

void talus_solve_triangular(const Array<double>* l, const Array<double>* b, const int64_t* n, const int64_t* columns,
                            const bool* transposed, Array<double>* x) {
  const Dense triangle = Dense::view(*l, *n, *n);
  for (int64_t i = 0; i < *n; ++i)
    if (triangle[i][i] == 0) stop("the triangular matrix is singular: its diagonal is 0 in row " + std::to_string(i));
  Dense solution(*b, *n, *columns);
  substitute(triangle, {.isLower = true, .isTransposed = *transposed}, solution);
  *x = solution.take();
}

void talus_cholesky(const Array<double>* a, const int64_t* n, Array<double>* l) {
  Dense factor(*a, *n, *n);
  if (const int64_t size = factorCholesky(factor))
    stop("'cholesky' needs a positive definite matrix, but this one is indefinite, singular or NaN from row " +
         std::to_string(size - 1) + " on");
  *l = factor.take();
}
}

} // namespace talus::runtime
