// The `matrix_product` instruction.
#pragma once

#include "runtime/Abi.h"

namespace talus::runtime {

/// The options of `talus_matrix_product_f64`. With `Overwrite` the sum counts as zero, whatever it holds.
enum class ProductOption : uint8_t { TransposeLeft = 1, TransposeRight = 2, Overwrite = 4 };

} // namespace talus::runtime
