// A host that has settings of its own. Its argument names the check to run.
#include "Guest.h"

#include <dlfcn.h>
#include <oneapi/tbb/global_control.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <cfenv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <map>
#include <string>

#define EXPECT(condition) ((condition) ? (void)0 : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

extern "C" int openblas_get_num_threads();
extern "C" void openblas_set_num_threads(int);

static double value;

static void subnormals() {
  const unsigned plain = _mm_getcsr();
  const unsigned flushing = plain | 0x8040;
  _mm_setcsr(flushing);
  EXPECT(Guest_roundTrip(-720, &value) == 0 && _mm_getcsr() == flushing && std::abs(value + 720) < 1e-6);
  EXPECT(Guest_roundTrips(-720, 2000, &value) == 0 && std::abs(value + 720) < 1e-6);
  _mm_setcsr(plain);
  EXPECT(Guest_roundTrips(-720, 2000, &value) == 0 && std::abs(value + 720) < 1e-6);
}

static void roundingAndTraps() {
  std::fesetround(FE_UPWARD);
  EXPECT(Guest_third(1, &value) == 0 && value == 0x1.5555555555555p-2 && std::fegetround() == FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_DIVBYZERO);
  EXPECT(Guest_roundTrip(-1e9, &value) == 0 && value == -INFINITY);
  EXPECT(fegetexcept() == FE_DIVBYZERO && !std::fetestexcept(FE_DIVBYZERO));
}

static void blasThreads() {
  openblas_set_num_threads(3);
  EXPECT(Guest_traceOfInverse(100, &value) == 0 && value == 50 && openblas_get_num_threads() == 3);
}

static void tbbSettings() {
  using Control = tbb::global_control;
  const size_t threads = Control::active_value(Control::max_allowed_parallelism);
  const size_t stack = Control::active_value(Control::thread_stack_size);
  EXPECT(Guest_sumOfRoots(100, &value) == 0);
  EXPECT(Control::active_value(Control::max_allowed_parallelism) == threads);
  EXPECT(Control::active_value(Control::thread_stack_size) == stack);
  const Control more(Control::max_allowed_parallelism, 99);
  EXPECT(Control::active_value(Control::max_allowed_parallelism) == 99);
}

static void forks() {
  double expected = 0;
  for (int round = 0; round < 300; ++round) {
    EXPECT(Guest_sumOfRoots(100, &expected) == 0);
    if (fork() == 0) {
      alarm(20);
      std::exit(Guest_sumOfRoots(100, &value) == 0 && value == expected ? 0 : 1);
    }
    int status = 0;
    EXPECT(wait(&status) > 0 && status == 0);
  }
}

// The child loads a second library, which must not turn to the threads that the first one started.
static void forkWithTwoLibraries() {
  EXPECT(Guest_sumOfRoots(100, &value) == 0);
  if (fork() == 0) {
    alarm(20);
    void* second = dlopen("./libSecond.so", RTLD_NOW | RTLD_LOCAL);
    EXPECT(second);
    auto countThreads = reinterpret_cast<int (*)(int64_t*)>(dlsym(second, "Second_countThreads"));
    int64_t threads = 0;
    std::exit(countThreads(&threads) == 0 && threads == 1 ? 0 : 1);
  }
  int status = 0;
  EXPECT(wait(&status) > 0 && status == 0);
}

static void decimalComma() {
  EXPECT(std::setlocale(LC_ALL, "comma") && *std::localeconv()->decimal_point == ',');
  talus_string text = nullptr;
  EXPECT(Guest_text(1.5, &text) == 0 && std::string(text) == "1.50" && *std::localeconv()->decimal_point == ',');
  talus_string_free(&text);
}

static void fiber() {
  static char stack[1 << 18];
  static ucontext_t host, guest;
  getcontext(&guest);
  guest.uc_stack = {stack, 0, sizeof stack};
  guest.uc_link = &host;
  static int64_t depth;
  makecontext(&guest, [] { EXPECT(Guest_depth(10, &depth) == 0); }, 0);
  swapcontext(&host, &guest);
  EXPECT(depth == 10);
  // The thread's own stack is still checked.
  EXPECT(Guest_depth(-1, &depth) == 1 && std::string(Guest_last_error()).find("stack overflow") != std::string::npos);
}

int main(int, char** arguments) {
  const std::map<std::string, void (*)()> checks{{"subnormals", subnormals}, {"rounding", roundingAndTraps},
                                                 {"blas", blasThreads},      {"tbb", tbbSettings},
                                                 {"forks", forks},           {"locale", decimalComma},
                                                 {"fiber", fiber},           {"libraries", forkWithTwoLibraries}};
  checks.at(arguments[1])();
}
