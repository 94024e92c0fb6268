#include "runtime/linalg/Blas.h"

#include "runtime/Runtime.h"

#include <dlfcn.h>

#include <cstdlib>
#include <optional>

namespace talus::runtime {
namespace {

template <class Function> bool bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

std::optional<Blas> openBlas() {
  void* library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  Blas blas{};
  void (*setThreadCount)(int) = nullptr;
  if (!library || !bind(library, "cblas_dgemm", blas.dgemm) || !bind(library, "cblas_sgemm", blas.sgemm) ||
      !bind(library, "cblas_dtrsm", blas.dtrsm) || !bind(library, "dgetrf_", blas.dgetrf) ||
      !bind(library, "dpotrf_", blas.dpotrf) || !bind(library, "openblas_set_num_threads", setThreadCount))
    return std::nullopt;
  // OpenBLAS uses one thread, unless the user has asked for more.
  setThreadCount(std::getenv("TALUS_THREADS") ? static_cast<int>(threadCount()) : 1);
  return blas;
}

} // namespace

const Blas* loadBlas() {
  static const std::optional<Blas> blas = openBlas();
  return blas ? &*blas : nullptr;
}

} // namespace talus::runtime
