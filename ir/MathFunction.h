// The functions of the `math` instruction, as MathFunctions.def lists them.
#pragma once

#include <cstdint>
#include <string_view>

namespace talus {

enum class MathFunction : uint8_t {
#define MATH(Name, ...) Name,
#include "ir/MathFunctions.def"
};

/// What code generation makes of a function.
enum class MathLowering : uint8_t {
  /// A formula in backend/codegen/Arithmetic.cpp.
  Inline,
  /// A call of the intrinsic `llvm.SPELLING`.
  Intrinsic,
  /// A call of the C library's function of that spelling.
  Libm,
  /// A call of `talus_SPELLING` of runtime/Functions.def.
  Runtime,
};

enum class MathTrait : uint8_t {
  None = 0,
  /// It takes `Int`s as well as reals.
  TakesInts = 1U << 0U,
  /// It costs about as much as arithmetic does.
  Cheap = 1U << 1U,
  /// glibc's libmvec has had vector forms of it since version 2.35.
  InLibmvec = 1U << 2U,
  /// It is constant between its jumps, so its derivative is zero.
  Step = 1U << 3U,
  /// No term of its Taylor recurrence is infinite unless a coefficient of the result is, so 0 · ∞ needs no guard.
  Regular = 1U << 4U,
};

constexpr MathTrait operator|(MathTrait a, MathTrait b) {
  return static_cast<MathTrait>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

struct MathRow {
  /// Lets the rows name traits with no prefix.
  using enum MathTrait;

  MathFunction function;
  /// One name, or two with a space between.
  std::string_view parameters;
  MathLowering lowering;
  MathTrait traits;

  /// In the order of `MathFunction`.
  static const MathRow all[];
};

inline constexpr MathRow MathRow::all[] = {
#define MATH(Name, Spelling, Parameters, Lowering, Forms, Traits)                                                      \
  {MathFunction::Name, Parameters, MathLowering::Lowering, Traits},
#include "ir/MathFunctions.def"
};

inline constexpr std::string_view mathFunctionSpellings[] = {
#define MATH(Name, Spelling, ...) Spelling,
#include "ir/MathFunctions.def"
};

constexpr std::string_view spelling(MathFunction function) { return mathFunctionSpellings[static_cast<int>(function)]; }
constexpr const MathRow& rowOf(MathFunction function) { return MathRow::all[static_cast<int>(function)]; }
constexpr unsigned arity(MathFunction function) {
  return rowOf(function).parameters.find(' ') == std::string_view::npos ? 1 : 2;
}
constexpr bool hasTrait(MathFunction function, MathTrait trait) {
  return (rowOf(function).traits | trait) == rowOf(function).traits;
}

/// For a `static_assert` that some formula is written for just the rows that need one.
constexpr bool holdsForAllMathFunctions(bool (*test)(MathFunction)) {
  for (const MathRow& row : MathRow::all)
    if (!test(row.function)) return false;
  return true;
}

/// `pow` with a constant, whole exponent up to this size is computed by multiplying. Each product may add half a unit
/// in the last place to the error.
inline constexpr int largestMultipliedPower = 16;

} // namespace talus
