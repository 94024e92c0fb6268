// The function that stands for an `@extern(c)` declaration whose types C cannot take as they are. It carries the rules.
//
//   @extern(c) func frexp(_ x: Double, _ exponent: inout Int32) -> Double
//
//   func @"M.frexp(_:_:)"(%x, owned %exponent) [transparent] {
//     %fraction, %written = apply @"frexp for M.frexp(_:_:)", %x, (array_literal %exponent)
//     return %fraction, (extract %written[0])
//   }
#pragma once

#include "ir/Module.h"

namespace talus::tilgen {

/// Gives `bridge`, which has the declaration's types, a body that calls the C function `symbol`.
void defineCBridge(Module& module, Function& bridge, std::string_view symbol);

} // namespace talus::tilgen
