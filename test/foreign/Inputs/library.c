#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

int negated(int k) { return -k; }
int64_t many(int a, int b, int c, int d, int e, int f, int g, int h) { return a + b + c + d + e + f + 10 * g + 100 * h; }
void step(int* i, int64_t* j, double* x, float* y, bool* b) { *i -= 5, *j -= 5, *x /= 2, *y /= 2, *b = !*b; }
void squares(const int* from, int* to, int n) { for (int i = 0; i < n; ++i) to[i] = -from[i] * from[i]; }
float trace(const float* m, int n) { return n == 0 ? 0 : m[(n - 1) * 2 + n - 1] + trace(m, n - 1); }
void reverse(double* x, int n) {
  for (int i = 0; i < n / 2; ++i) {
    double first = x[i];
    x[i] = x[n - 1 - i];
    x[n - 1 - i] = first;
  }
}
void shift(double* to, const double* from, int n) { for (int i = 1; i < n; ++i) to[i] = from[i - 1]; }
intptr_t address_of(const void* data) { return (intptr_t)data; }

static int calls;
int take_calls(void) {
  int taken = calls;
  calls = 0;
  return taken;
}

/* Each call writes other numbers. */
int noise(const char* name, double* x, float* y, int* k, int n) {
  ++calls;
  for (int i = 0; i < n; ++i) x[i] = calls + i + name[0] % 2, y[i] = 2 * calls, k[i] = -calls;
  return -calls;
}

void cubes(const double* x, double* y, int n) { for (int i = 0; i < n; ++i) y[i] = x[i] * x[i] * x[i]; }

double* open_scale(double k) {
  double* scale = malloc(sizeof k);
  *scale = k;
  return scale;
}
bool try_open_scale(double k, double** scale) { return (*scale = k > 0 ? open_scale(k) : NULL); }
double apply_scale(const double* scale, double x) { return scale ? *scale * x : x; }
/* It poisons the block and keeps it, so that a stale pointer shows, and each handle has another address. */
void close_scale(double* scale) {
  static double* closed[1000];
  static int count;
  *scale = NAN;
  closed[count++] = scale;
}
