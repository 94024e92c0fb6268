// Writes a `matrix_product` of a small, constant shape as loops, which other passes can unroll or put in lanes.
#pragma once

#include "ir/Function.h"

namespace talus {

/// `largest` counts multiplications. Gives whether it changed anything.
bool expandProducts(Function& function, int64_t largest);

} // namespace talus
