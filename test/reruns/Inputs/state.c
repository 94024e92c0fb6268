// C functions with a state, for the tests of reruns.
#include <stdlib.h>

static _Atomic long ticks;
static double scale, point;

void tick(void) { ++ticks; }
/// How many ticks there were since it was last called.
long take_ticks(void) {
  long count = ticks;
  ticks = 0;
  return count;
}

double jitter(double x) { return x + drand48(); }

// scale · x³, and its slope.
void set_scale(double k) { scale = k; }
double cubic(double x) { return scale * x * x * x; }
double cubic_slope(double x) { return 3 * scale * x * x; }

// x³ and its slope, at a point that is set beforehand.
void set_point(double x) { point = x; }
double value_there(void) { return point * point * point; }
double slope_there(void) { return 3 * point * point; }
