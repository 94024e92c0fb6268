/* Calls each kind of entry. It is compiled as C and as C++. */
#include "Shapes.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define REQUIRE(condition) \
  if (!(condition)) { printf("line %d: %s\n", __LINE__, Shapes_last_error() ? Shapes_last_error() : "wrong"); exit(1); }

static void derivatives(void) {
  const double x[] = {1, 2}, along[] = {1, 10};
  double value, slope;
  talus_array_double d;
  talus_matrix_double m;
  REQUIRE(!Shapes_cubes(x, 2, &value) && value == 9 && !Shapes_last_error());
  REQUIRE(!Shapes_cubes_gradient(x, 2, NULL, &d) && d.count == 2 && d.data[0] == 3 && d.data[1] == 12);
  talus_array_double_free(&d);
  REQUIRE(!Shapes_cubes_jvp(x, 2, along, 2, &value, &slope) && slope == 123);
  REQUIRE(!Shapes_cubes_vjp(x, 2, 2.0, &value, &d) && d.data[1] == 24);
  talus_array_double_free(&d);
  REQUIRE(!Shapes_cubes_hvp(x, 2, along, 2, &d) && d.data[0] == 6 && d.data[1] == 120);
  talus_array_double_free(&d);
  REQUIRE(!Shapes_cubes_hessian(x, 2, &m) && m.rows == 2 && m.data[1] == 0 && m.data[3] == 12);
  talus_matrix_double_free(&m);
  REQUIRE(!Shapes_cubes_jacobian(x, 2, &m) && m.rows == 1 && m.columns == 2 && m.data[1] == 12);
  talus_matrix_double_free(&m);
}

static void types(void) {
  double weights[] = {1, 2, 3, 4}, bias[] = {1, 1};
  /* In read-only memory, so that a write to it would crash. */
  static const double x[] = {1, 3};
  const int64_t counts[] = {4, 5};
  Shapes_Layer layer = {{weights, 2, 2}, {bias, 2}, 0.5, Shapes_Mode_doubled};
  Shapes_Spring spring = {2, 1}, d_spring;
  Shapes_Layer_TangentVector d_layer;
  talus_tuple3_text_string_springs_array_Shapes_Spring_flags_array_bool described;
  talus_array_double y;
  float half;
  int64_t whole;
  REQUIRE(!Shapes_energy_gradient(&spring, x, 2, NULL, &d_spring, NULL) && d_spring.stiffness == 0.5 && d_spring.restLength == -2);
  REQUIRE(!Shapes_apply_vjp(&layer, x, 2, bias, 2, &y, &d_layer, NULL) && y.data[1] == 16 && d_layer.weights.data[3] == 3);
  talus_array_double_free(&y);
  Shapes_Layer_TangentVector_free(&d_layer);
  REQUIRE(!Shapes_squareInPlace(x, 2, &y) && y.data[1] == 9);
  talus_array_double_free(&y);
  REQUIRE(!Shapes_half(3, &half) && half == 1.5f && !Shapes_half_2(3, &whole) && whole == 1 && !Shapes_nothing());
  REQUIRE(!Shapes_describe("springs", counts, 2, true, &described) && !strcmp(described.text, "springs 2"));
  REQUIRE(described.springs.data[1].stiffness == 5 && described.flags.data[0] && !described.flags.data[1]);
  talus_tuple3_text_string_springs_array_Shapes_Spring_flags_array_bool_free(&described);
}

static void* stops(void* unused) {
  const double x[] = {1, 2};
  for (int i = 0; i < 2000; ++i) {
    double value = -1;
    REQUIRE(Shapes_element_gradient(x, 2, 2, &value, NULL) == 1 && value == -1);
    REQUIRE(strstr(Shapes_last_error(), "Shapes.talus:48: index 2"));
    REQUIRE(!Shapes_element(x, 2, 1, &value) && value == 12 && !Shapes_last_error());
  }
  return unused;
}

static size_t bytesInUse(void) { return mallinfo2().uordblks; }

int main(void) {
  pthread_t threads[3];
  size_t before;
  derivatives();
  types();
  stops(NULL);
  before = bytesInUse();
  stops(NULL);
  REQUIRE(bytesInUse() < before + 4096);
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, stops, NULL);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  REQUIRE(Shapes_cubes(NULL, 1, NULL) && strstr(Shapes_last_error(), "'x' has a null pointer"));
  REQUIRE(Shapes_cubes(NULL, -1, NULL) && strstr(Shapes_last_error(), "'x' has the negative size -1"));
  REQUIRE(Shapes_energy(NULL, NULL, 0, NULL) && strstr(Shapes_last_error(), "'spring' has a null pointer"));
  REQUIRE(!Shapes_cubes(NULL, 0, NULL));
  return 0;
}
