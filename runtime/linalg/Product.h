// The `matrix_product` instruction.
#pragma once

#include <cstdint>

namespace talus::runtime {

/// Bits of `options`. A transposed factor is stored so; to overwrite is to take the sum as zero, whatever it holds.
enum class ProductOption : uint8_t { TransposeLeft = 1, TransposeRight = 2, Overwrite = 4 };

extern "C" {

/// sum += left · right, in row order, with left of rows × inner and right of inner × columns. A factor with several
/// lanes has that many scalars for each element, and then so has the sum.
void talus_matrix_product_f64(double* sum, const double* left, const double* right, int64_t rows, int64_t columns,
                              int64_t inner, int64_t leftLanes, int64_t rightLanes, int64_t options);
void talus_matrix_product_f32(float* sum, const float* left, const float* right, int64_t rows, int64_t columns,
                              int64_t inner, int64_t leftLanes, int64_t rightLanes, int64_t options);
}

} // namespace talus::runtime
