// The math functions of the C library, and their vector forms in glibc's libmvec.
#pragma once

#include "ir/MathFunction.h"

#include <string>
#include <vector>

namespace talus::codegen {

struct VectorRoutine {
  /// As in `_ZGVdN8v_expf`.
  std::string vectorName;
  MathFunction function;
  bool isSingle;
  unsigned width;
};

/// The routines for vectors of up to `registerBits`, narrowest first.
std::vector<VectorRoutine> vectorRoutines(unsigned registerBits);

} // namespace talus::codegen
