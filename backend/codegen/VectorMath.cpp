#include "backend/codegen/VectorMath.h"

#include "support/Format.h"

#include <algorithm>

namespace talus::codegen {
namespace {

using enum MathFunction;
// All that glibc has had since 2.35.
constexpr MathFunction functions[] = {Cbrt, Exp,  Exp2,  Expm1, Log,  Log2, Log10, Log1p, Pow,   Sin, Cos,  Tan,  Asin,
                                      Acos, Atan, Atan2, Sinh,  Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Hypot};

} // namespace

bool hasVectorRoutine(MathFunction function) { return std::ranges::count(functions, function) != 0; }

std::vector<VectorRoutine> vectorRoutines(unsigned registerBits) {
  struct InstructionSet {
    const char* letter;
    unsigned bits;
  };
  std::vector<VectorRoutine> routines;
  for (auto [letter, bits] : {InstructionSet{"b", 128}, {"d", 256}, {"e", 512}}) {
    if (bits > registerBits) break;
    for (MathFunction function : functions)
      for (bool isSingle : {false, true}) {
        unsigned width = bits / (isSingle ? 32 : 64);
        std::string name = format("{}{}", spelling(function), isSingle ? "f" : "");
        std::string mangled = format("_ZGV{}N{}{}_{}", letter, width, std::string(arity(function), 'v'), name);
        routines.push_back({name, mangled, function, isSingle, width});
      }
  }
  return routines;
}

} // namespace talus::codegen
