/* Several threads make the first call at once, and go on to share the pool of workers. */
#include "Work.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { count = 500, callers = 4 };
static double x[count];

static void require(bool holds, const char* what) {
  if (holds) return;
  printf("%s is wrong: %s\n", what, Work_last_error() ? Work_last_error() : "no stop");
  exit(1);
}

static void* call(void* unused) {
  for (int round = 0; round < 30; ++round) {
    double value;
    talus_array_double slope;
    require(!Work_energy_gradient(x, count, &value, &slope) && value == 750 && slope.data[count - 1] == 6, "energy");
    talus_array_double_free(&slope);
    require(Work_overrun(x, count, 2 * count, &value) && strstr(Work_last_error(), "index 500 is"), "overrun");
    require(!Work_mappedEnergy(x, count, &value) && value == 750, "mappedEnergy");
    require(!Work_slopes(x, count, &value) && value == 3000, "slopes");
  }
  return unused;
}

int main(int argumentCount, char** arguments) {
  pthread_t threads[callers];
  for (int i = 0; i < count; ++i) x[i] = 0.5;
  for (int i = 0; i < callers; ++i) pthread_create(&threads[i], NULL, call, NULL);
  if (argumentCount > 1 && !strcmp(arguments[1], "race"))
    for (int i = 0; i < count; ++i) ((volatile double*)x)[i] = 0.5;
  for (int i = 0; i < callers; ++i) pthread_join(threads[i], NULL);
  puts("all agree");
  return 0;
}
