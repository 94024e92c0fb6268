// The patterns of sums and products. The library computes their values, so that those have derivatives.
#include "runtime/sparse/Pattern.h"

#include "runtime/Heap.h"

#include <cmath>
#include <string>
#include <utility>

namespace talus::runtime {
namespace {

struct Sum {
  double value = 0;
  double size = 0;

  void add(double term) {
    value += term;
    size += std::abs(term);
  }
};

} // namespace

void requireRoomForEntries(int64_t count) {
  // With what colouring and one evaluation take.
  constexpr int64_t bytesPerEntry = 64;
  if (exceedsMemory(count * bytesPerEntry))
    stop("out of memory: this matrix is not sparse, since it has " + std::to_string(count) + " entries or more");
}

void talus_sparse_assemble(const int64_t* rows, const Array<int64_t>* entryRows, const Array<int64_t>* entryColumns,
                           Array<int64_t>* rowStarts, Array<int64_t>* columnIndices, Array<int64_t>* places) {
  Pattern entries = groupBy(*rows, [&](auto add) {
    for (int64_t entry = 0; entry < entryRows->count; ++entry) add((*entryRows)[entry], entry);
  });
  auto columnOf = [&](int64_t entry) { return (*entryColumns)[entry]; };
  Pattern pattern;
  *places = makeArray<int64_t>(entryRows->count);
  for (int64_t row = 0; row < *rows; ++row) {
    const std::span inRow = std::span(entries.indices).subspan(entries.starts[row], entries.view().size(row));
    std::ranges::sort(inRow, {}, columnOf);
    for (const int64_t entry : inRow) {
      if (entry == inRow.front() || pattern.indices.back() != columnOf(entry))
        pattern.indices.push_back(columnOf(entry));
      (*places)[entry] = std::ssize(pattern.indices) - 1;
    }
    pattern.endRow();
  }
  *rowStarts = toArray(pattern.starts);
  *columnIndices = toArray(pattern.indices);
}

void talus_sparse_product_pattern(const Array<int64_t>* leftStarts, const Array<int64_t>* leftIndices,
                                  const Array<int64_t>* rightStarts, const Array<int64_t>* rightIndices,
                                  const int64_t* columns, Array<int64_t>* rowStarts, Array<int64_t>* columnIndices) {
  const PatternView left(*leftStarts, *leftIndices);
  const PatternView right(*rightStarts, *rightIndices);
  Pattern product;
  Integers lastRow(*columns, -1);
  for (int64_t row = 0; row < left.rows(); ++row) {
    for (const int64_t middle : left[row])
      for (const int64_t column : right[middle])
        if (std::exchange(lastRow[column], row) != row) product.indices.push_back(column);
    std::sort(product.indices.begin() + product.starts.back(), product.indices.end());
    product.endRow();
    requireRoomForEntries(std::ssize(product.indices));
  }
  *rowStarts = toArray(product.starts);
  *columnIndices = toArray(product.indices);
}

void talus_sparse_gives_product(const Array<int64_t>* rowStarts, const Array<int64_t>* columnIndices,
                                const Array<double>* values, const bool* transposed, const Array<double>* direction,
                                const Array<double>* product, const bool* isSingle, bool* agrees) {
  const PatternView pattern(*rowStarts, *columnIndices);
  const double* const entries = values->data;
  const double* const factors = direction->data;
  // For each element of the product: how far the matrix misses it, and the sum of its terms' magnitudes.
  auto forEachSum = [&](auto visit) {
    if (*transposed) {
      std::vector<Sum> sums(product->count);
      for (int64_t row = 0, place = 0; row < pattern.rows(); ++row)
        for (const int64_t column : pattern[row]) sums[column].add(entries[place++] * factors[row]);
      for (int64_t i = 0; i < product->count; ++i) visit(std::abs(sums[i].value - (*product)[i]), sums[i].size);
      return;
    }
    for (int64_t row = 0, place = 0; row < pattern.rows(); ++row) {
      Sum sum;
      for (const int64_t column : pattern[row]) sum.add(entries[place++] * factors[column]);
      visit(std::abs(sum.value - (*product)[row]), sum.size);
    }
  };

  // Where the terms of a derivative happen to cancel, its error is large beside it, but not beside a typical one.
  const double tight = *isSingle ? 0x1p-17 : 0x1p-40;
  const double loose = *isSingle ? 0x1p-7 : 0x1p-20;
  const double besideTypical = *isSingle ? 0x1p-19 : 0x1p-46;
  double largestDoubt = 0;
  *agrees = true;
  forEachSum([&](double error, double size) {
    if (error <= tight * size) return;
    *agrees &= error <= loose * size;
    largestDoubt = std::max(largestDoubt, error);
  });
  if (!*agrees || largestDoubt == 0) return;
  int64_t largeEnough = 0;
  int64_t notZero = 0;
  forEachSum([&](double, double size) {
    largeEnough += largestDoubt <= besideTypical * size;
    notZero += size > 0;
  });
  *agrees = 2 * largeEnough >= notZero;
}

} // namespace talus::runtime
