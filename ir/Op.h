#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace talus {

enum class Op : uint8_t {
#define OP(Name, Spelling, Effect) Name,
#include "ir/Ops.def"
};

/// What a pass may do with an instruction.
enum class Effect : uint8_t {
  /// It may be removed, merged with an equal one, or moved anywhere.
  None,
  /// Likewise, but it relies on the checks and conditions before it, so it must not rise above them.
  Guarded,
  /// It may be removed if unused, but neither merged nor moved.
  Reads,
  /// It may stop the program. It stays, unless an equal one has run already.
  Stops,
  Writes,
  /// It does what its callee does.
  Calls,
  /// It does what its regions do.
  Nested,
  Terminator,
};

enum class MathFunction : uint8_t {
#define MATH(Name, Spelling, Arity) Name,
#include "ir/MathFunctions.def"
};

/// The member of a witness or of a differentiable function.
enum class DerivativeKind : uint8_t { Original, Jvp, Vjp };

/// Bits of `Attributes::flags`.
enum Flag : uint16_t {
  /// Floating-point arithmetic that may be reordered.
  Reassociate = 1U << 0U,
  /// A `for` that counts down.
  Reversed = 1U << 1U,
  /// An `update` of an element of `array_allocate` that nothing has set yet, or a `matrix_product` into one.
  Initializes = 1U << 2U,
  /// A `scale` that gives zero when either operand is zero.
  EitherZero = 1U << 3U,
  TransposeLeft = 1U << 4U,
  TransposeRight = 1U << 5U,
  /// Later code repeats this instruction, so it may go if its results are unused, even if it could stop.
  Repeated = 1U << 6U,
  /// A Taylor `jvp` of order 2 whose last coefficients matter only as a sum over the `lane_map` around it.
  Summed = 1U << 7U,
  /// Part of a forward or a reverse derivative, for reports.
  InForwardMode = 1U << 8U,
  InReverseMode = 1U << 9U,
};
inline constexpr std::string_view flagSpellings[] = {"reassociate",    "reversed",        "initializes", "either_zero",
                                                     "transpose_left", "transpose_right", "repeated",    "summed",
                                                     "forward_mode",   "reverse_mode"};

std::string_view spelling(Op op);
std::string_view spelling(MathFunction function);
Effect effectOf(Op op);
/// Whether it is in the group `SCALAR_OP` of Ops.def.
bool isScalarOp(Op op);
unsigned arity(MathFunction function);
std::optional<Op> opNamed(std::string_view name);
std::optional<MathFunction> mathFunctionNamed(std::string_view name);

} // namespace talus
