#include "runtime/linalg/Product.h"

#include <gtest/gtest.h>

#include <type_traits>
#include <vector>

namespace talus::runtime {
namespace {

struct Form {
  int64_t rows, columns, inner, leftLanes, rightLanes;
  bool transposeLeft, transposeRight;
};

/// Small whole numbers, so that every order of summing is exact. A sparse one is zero outside its middle third.
template <class T> std::vector<T> filled(int64_t count, int64_t seed, bool isSparse) {
  std::vector<T> values(count);
  for (int64_t i = 0; i < count; ++i)
    if (!isSparse || 3 * i / count == 1) values[i] = static_cast<T>(((i * i + seed * i + seed) % 11) - 5);
  return values;
}

template <class T> bool matchesPlainLoops(const Form& f, bool isSparse) {
  const int64_t lanes = f.leftLanes * f.rightLanes;
  const auto left = filled<T>(f.rows * f.inner * f.leftLanes, 3, isSparse && f.leftLanes > 1);
  const auto right = filled<T>(f.inner * f.columns * f.rightLanes, 7, isSparse && f.rightLanes > 1);
  auto expected = filled<T>(f.rows * f.columns * lanes, 2, false);
  auto actual = expected;
  for (int64_t place = 0; place < std::ssize(expected); ++place) {
    const int64_t lane = place % lanes;
    const int64_t i = place / lanes / f.columns;
    const int64_t j = place / lanes % f.columns;
    for (int64_t k = 0; k < f.inner; ++k) {
      const int64_t a = f.transposeLeft ? (k * f.rows) + i : (i * f.inner) + k;
      const int64_t b = f.transposeRight ? (j * f.inner) + k : (k * f.columns) + j;
      expected[place] +=
          left[(a * f.leftLanes) + (lane % f.leftLanes)] * right[(b * f.rightLanes) + (lane % f.rightLanes)];
    }
  }
  const auto multiply = [&](auto kernel) {
    kernel(actual.data(), left.data(), right.data(), f.rows, f.columns, f.inner, f.leftLanes, f.rightLanes,
           f.transposeLeft, f.transposeRight);
  };
  if constexpr (std::is_same_v<T, double>)
    multiply(talus_matrix_product_f64);
  else
    multiply(talus_matrix_product_f32);
  return actual == expected;
}

void checkEveryTransposition(int64_t rows, int64_t columns, int64_t inner, int64_t leftLanes, int64_t rightLanes) {
  for (unsigned bits = 0; bits < 4; ++bits) {
    const Form form{rows, columns, inner, leftLanes, rightLanes, (bits & 1U) != 0, (bits & 2U) != 0};
    EXPECT_TRUE(matchesPlainLoops<double>(form, false) && matchesPlainLoops<float>(form, true))
        << rows << " x " << inner << " x " << columns << ", lanes " << leftLanes << " and " << rightLanes
        << ", transpositions " << bits;
  }
}

TEST(Product, MatchesPlainLoopsAtEveryEdgeOfTheBlocks) {
  for (const int64_t rows : {0, 1, 2, 3, 13, 23})
    for (const int64_t columns : {0, 1, 2, 7, 16, 127})
      for (const int64_t inner : {0, 1, 5, 70}) checkEveryTransposition(rows, columns, inner, 1, 1);
}

TEST(Product, TakesLanesOnEitherSide) {
  for (const int64_t lanes : {2, 4, 8, 16})
    for (const int64_t rows : {1, 7})
      for (const int64_t columns : {1, 11})
        for (const int64_t inner : {1, 9}) {
          checkEveryTransposition(rows, columns, inner, lanes, 1);
          checkEveryTransposition(rows, columns, inner, 1, lanes);
        }
}

TEST(Product, LargeOnesAgreeToo) {
  checkEveryTransposition(130, 140, 120, 1, 1);
  checkEveryTransposition(130, 35, 120, 1, 4);
}

} // namespace
} // namespace talus::runtime
