// The transform behind `import Fourier`. pocketfft keeps the plans of the latest lengths.
#include "runtime/Runtime.h"

#define POCKETFFT_NO_MULTITHREADING
#include <pocketfft.hpp>

#include <algorithm>
#include <numeric>

namespace talus::runtime {
namespace {

void transformInPlace(Array<Complex<double>>& x, const Array<int64_t>& sides, bool isForward, double scale) {
  // For a short vector, describing it as an array of any rank would cost as much as the transform.
  if (sides.count == 1) {
    using namespace pocketfft::detail;
    return get_plan<pocketfft_c<double>>(x.count)->exec(reinterpret_cast<cmplx<double>*>(x.data), scale, isForward);
  }
  const pocketfft::shape_t shape(sides.begin(), sides.end());
  pocketfft::shape_t axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  pocketfft::stride_t strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), sizeof(Complex<double>), std::multiplies());
  auto* data = reinterpret_cast<std::complex<double>*>(x.data);
  pocketfft::c2c(shape, strides, strides, axes, isForward, data, data, scale);
}

} // namespace

void talus_fourier(const Array<Complex<double>>* x, const Array<int64_t>* shape, const bool* isForward,
                   const double* scale, Array<Complex<double>>* y) {
  *y = makeArray<Complex<double>>(x->count);
  std::ranges::copy(*x, y->begin());
  try {
    if (y->count > 1) transformInPlace(*y, *shape, *isForward, *scale);
  } catch (const std::bad_alloc&) {
    release(y->data);
    stop("out of memory in a Fourier transform of " + std::to_string(x->count) + " elements");
  }
}

} // namespace talus::runtime
