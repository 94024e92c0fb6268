#include "runtime/linalg/Product.h"

#include <gtest/gtest.h>

#include <type_traits>
#include <vector>

namespace talus::runtime {
namespace {

struct Form {
  int64_t rows, columns, inner, leftLanes, rightLanes;
  bool transposeLeft, transposeRight, overwrites;
};

/// Small whole numbers, so that every order of summing is exact.
template <class T> std::vector<T> filled(int64_t count, int64_t seed) {
  std::vector<T> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>(((i * i + seed * i + seed) % 11) - 5);
  return values;
}

enum class Pattern : uint8_t { Dense, Seeds, SeedsAndOneMore };

/// Seeds are 2 in lane i of element i + 1, and else 0.
template <class T> std::vector<T> factor(int64_t count, int64_t lanes, Pattern pattern) {
  if (lanes == 1 || pattern == Pattern::Dense) return filled<T>(count * lanes, 2 + count);
  std::vector<T> values(count * lanes);
  for (int64_t i = 0; i < lanes && i + 1 < count; ++i) values[((i + 1) * lanes) + i] = 2;
  if (pattern == Pattern::SeedsAndOneMore) values[values.size() - 2] = 3;
  return values;
}

template <class T> bool matchesPlainLoops(const Form& f, Pattern pattern) {
  const int64_t lanes = f.leftLanes * f.rightLanes;
  const auto left = factor<T>(f.rows * f.inner, f.leftLanes, pattern);
  const auto right = factor<T>(f.inner * f.columns, f.rightLanes, pattern);
  auto expected = filled<T>(f.rows * f.columns * lanes, 2);
  auto actual = expected;
  if (f.overwrites) expected.assign(expected.size(), 0);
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
           f.transposeLeft + (2 * f.transposeRight) + (4 * f.overwrites));
  };
  if constexpr (std::is_same_v<T, double>)
    multiply(talus_matrix_product_f64);
  else
    multiply(talus_matrix_product_f32);
  return actual == expected;
}

void checkEveryOption(int64_t rows, int64_t columns, int64_t inner, int64_t leftLanes, int64_t rightLanes,
                      Pattern pattern = Pattern::Dense) {
  for (unsigned bits = 0; bits < 8; ++bits) {
    const Form form{rows, columns, inner, leftLanes, rightLanes, (bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0};
    EXPECT_TRUE(matchesPlainLoops<double>(form, pattern) && matchesPlainLoops<float>(form, pattern))
        << rows << " x " << inner << " x " << columns << ", lanes " << leftLanes << " and " << rightLanes
        << ", options " << bits;
  }
}

TEST(Product, MatchesPlainLoopsAtEveryEdgeOfTheBlocks) {
  for (const int64_t rows : {0, 1, 2, 3, 13, 23})
    for (const int64_t columns : {0, 1, 2, 7, 16, 19, 27, 127})
      for (const int64_t inner : {0, 1, 5, 70}) checkEveryOption(rows, columns, inner, 1, 1);
}

TEST(Product, TakesLanesOnEitherSide) {
  for (const int64_t lanes : {2, 4, 8, 16})
    for (const int64_t rows : {1, 7})
      for (const int64_t columns : {1, 11})
        for (const int64_t inner : {1, 7, 16, 18})
          for (const Pattern pattern : {Pattern::Dense, Pattern::Seeds, Pattern::SeedsAndOneMore}) {
            checkEveryOption(rows, columns, inner, lanes, 1, pattern);
            checkEveryOption(rows, columns, inner, 1, lanes, pattern);
          }
}

TEST(Product, LargeOnesAgreeToo) {
  checkEveryOption(130, 140, 120, 1, 1);
  checkEveryOption(130, 35, 120, 1, 4);
}

} // namespace
} // namespace talus::runtime
