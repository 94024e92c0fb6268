// A clock that moves only when it is told to. A program that links it gets this `clock_gettime` in place of libc's.
#include <stdint.h>
#include <time.h>

static const int64_t nanosecondsInSecond = 1000000000;
static int64_t nanoseconds;

double advance_clock(double seconds) {
  nanoseconds += (int64_t)(seconds * nanosecondsInSecond);
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  (void)clock;
  time->tv_sec = nanoseconds / nanosecondsInSecond;
  time->tv_nsec = nanoseconds % nanosecondsInSecond;
  return 0;
}
