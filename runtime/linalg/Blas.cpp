#include "runtime/linalg/Blas.h"

#include "runtime/Interrupt.h"
#include "runtime/Limits.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>

namespace talus::runtime {
namespace {

template <class Function> bool bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

template <class Signature> bool bind(void* library, const char* name, BlasRoutine<Signature>& routine) {
  return bind(library, name, routine.code);
}

constexpr const char* libraryName = "libopenblas.so.0";

/// What the turns share.
struct {
  int (*threadCount)() = nullptr;
  void (*setThreadCount)(int) = nullptr;
  bool isCountChosen = false;
  /// Calls that run at once need a buffer each. Under a limit they take turns with the one that is known to exist.
  bool hasOneBuffer = false;
  std::mutex buffer;
  std::mutex mutex;
  int running = 0;
  int hostsCount = 1;
} turns;

/// OpenBLAS tries for ever to get a buffer, and raises SIGINT if it cannot start a thread. As it is loaded, it starts
/// one for each further processor, which gets a buffer.
bool hasRoomForBlas(const char* chosenCount) {
  constexpr size_t code = size_t{64} << 20;
  constexpr size_t stack = size_t{8} << 20;
  constexpr size_t buffer = size_t{129} << 20;
  if (dlopen(libraryName, RTLD_LAZY | RTLD_NOLOAD)) return hasAddressSpace(buffer);
  int64_t threads = sysconf(_SC_NPROCESSORS_ONLN);
  if (const int64_t chosen = chosenCount ? std::strtoll(chosenCount, nullptr, 10) : 0; chosen > 0)
    threads = std::min(threads, chosen);
  return hasAddressSpace(code + (threads * (buffer + stack))) &&
         countStartableThreads(2 * (threads - 1), stack) == 2 * (threads - 1);
}

/// Makes OpenBLAS take its buffer, which it keeps, before the heap can take the room.
void claimBuffer(const Blas& blas) {
  const int size = 1;
  double element = 1;
  int status = 0;
  blas.dpotrf("U", &size, &element, &size, &status, 1);
}

std::optional<Blas> openBlas() {
  const char* chosenCount = std::getenv("OPENBLAS_NUM_THREADS");
  void* library = hasRoomForBlas(chosenCount) ? dlopen(libraryName, RTLD_LAZY | RTLD_LOCAL) : nullptr;
  Blas blas{};
  if (!library || !bind(library, "cblas_dgemm", blas.dgemm) || !bind(library, "cblas_sgemm", blas.sgemm) ||
      !bind(library, "cblas_dtrsm", blas.dtrsm) || !bind(library, "dgetrf_", blas.dgetrf) ||
      !bind(library, "dsyevd_", blas.dsyevd) || !bind(library, "dgesdd_", blas.dgesdd) ||
      !bind(library, "dgeqrf_", blas.dgeqrf) || !bind(library, "dorgqr_", blas.dorgqr) ||
      !bind(library, "dpotrf_", blas.dpotrf) || !bind(library, "openblas_set_num_threads", turns.setThreadCount) ||
      !bind(library, "openblas_get_num_threads", turns.threadCount))
    return std::nullopt;
  turns.isCountChosen = chosenCount != nullptr;
  turns.hasOneBuffer = addressSpaceLimit().has_value();
  if (turns.hasOneBuffer) claimBuffer(blas);
  return blas;
}

} // namespace

BlasTurn::BlasTurn() {
  stopIfInterrupted();
  if (turns.hasOneBuffer) turns.buffer.lock();
  if (turns.isCountChosen) return;
  const std::lock_guard lock(turns.mutex);
  if (turns.running++ != 0) return;
  turns.hostsCount = turns.threadCount();
  if (turns.hostsCount != 1) turns.setThreadCount(1);
}

BlasTurn::~BlasTurn() {
  if (!turns.isCountChosen) {
    const std::lock_guard lock(turns.mutex);
    if (--turns.running == 0 && turns.hostsCount != 1) turns.setThreadCount(turns.hostsCount);
  }
  if (turns.hasOneBuffer) turns.buffer.unlock();
}

const Blas* loadBlas() {
  static const std::optional<Blas> blas = openBlas();
  return blas ? &*blas : nullptr;
}

} // namespace talus::runtime
