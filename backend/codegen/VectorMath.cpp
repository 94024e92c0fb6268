#include "backend/codegen/VectorMath.h"

#include "support/Format.h"

namespace talus::codegen {

std::vector<VectorRoutine> vectorRoutines(unsigned registerBits) {
  /// The letters are those of x86-64's vector function ABI: SSE, AVX2 and AVX-512.
  struct InstructionSet {
    const char* letter;
    unsigned bits;
  };
  std::vector<VectorRoutine> routines;
  for (auto [letter, bits] : {InstructionSet{"b", 128}, {"d", 256}, {"e", 512}}) {
    if (bits > registerBits) break;
    for (const MathRow& row : MathRow::all) {
      MathFunction function = row.function;
      if (!hasTrait(function, MathTrait::InLibmvec)) continue;
      for (bool isSingle : {false, true}) {
        unsigned width = bits / (isSingle ? 32 : 64);
        std::string name = format("{}{}", spelling(function), isSingle ? "f" : "");
        std::string mangled = format("_ZGV{}N{}{}_{}", letter, width, std::string(arity(function), 'v'), name);
        routines.push_back({mangled, function, isSingle, width});
      }
    }
  }
  return routines;
}

} // namespace talus::codegen
