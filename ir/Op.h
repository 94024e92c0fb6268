// The kinds of instruction, their groups, and their flags.
#pragma once

#include <cstdint>
#include <string_view>

namespace talus {

enum class Op : uint8_t {
#define OP(Name) Name,
#include "ir/Ops.def"
};

// Groups for a switch that must know every instruction, and so has no `default:`. Write `case TAPE_OPS:`.
// clang-format off
/// Operators whose operands and result all have one type.
#define ARITHMETIC_OPS \
  Op::Add: case Op::Subtract: case Op::Multiply: case Op::Divide: case Op::Remainder: case Op::Negate: \
  case Op::And: case Op::Or: case Op::Xor: case Op::Not: case Op::ShiftLeft: case Op::ShiftRight
#define COMPARISON_OPS Op::Equal: case Op::NotEqual: case Op::Less: case Op::LessEqual
/// They compute one number or Bool from others, or do so in each lane.
#define SCALAR_OPS ARITHMETIC_OPS: case COMPARISON_OPS: case Op::Convert: case Op::Math: case Op::Scale
/// They only put values into arrays and aggregates, or take them out.
#define MOVING_OPS \
  Op::Aggregate: case Op::Extract: case Op::Update: case Op::Take: case Op::ArrayLiteral: case Op::ArrayRepeat: \
  case Op::ArrayAppend: case Op::ArrayDropLast
#define CHECK_OPS Op::Check: case Op::StaticCheck: case Op::CheckIndex
#define KEPT_TAPE_OPS Op::TapeOpen: case Op::TapeKeep: case Op::TapeMaker: case Op::TapeRoot
#define TAPE_OPS \
  KEPT_TAPE_OPS: case Op::TapeAllocate: case Op::TapeStore: case Op::TapeLoad: case Op::TapeMark: case Op::TapeRelease
#define LANE_OPS \
  Op::LaneSplat: case Op::LaneIndices: case Op::LaneGet: case Op::LaneAny: case Op::LaneMean: case Op::LaneSum: \
  case Op::LaneExtreme
/// Each lane reaches a place of its own, in an array or on the tape. Only `vectorize-loops` makes these.
#define LANE_STORAGE_OPS \
  Op::LaneExtract: case Op::LaneCount: case Op::LaneUpdate: case Op::LaneAdd: case Op::LaneTapeAllocate: \
  case Op::LaneTapeStore: case Op::LaneTapeLoad
/// `specialize` and `structure` remove these.
#define RAW_OPS \
  Op::RequirementRef: case Op::Derived: case Op::Variable: case Op::Load: case Op::Store: case Op::Branch: \
  case Op::CondBranch: case Op::Unreachable
/// All that the passes replace before code generation.
#define LOWERED_OPS \
  RAW_OPS: case Op::LaneMap: case Op::IsConstant: case Op::Jvp: case Op::TaylorSeries: case Op::Trace: case Op::Vjp: \
  case Op::TapedApply: case Op::TapedVjp: case Op::CanDifferentiate: case Op::IsUndifferentiated: \
  case Op::WithoutDerivative: case Op::WithRule: case Op::MakeDifferentiable: case Op::Checkpoint
/// All but `SCALAR_OPS` and `LANE_OPS`.
#define NON_NUMERIC_OPS \
  MOVING_OPS: case CHECK_OPS: case TAPE_OPS: case RAW_OPS: case Op::Constant: case Op::Default: case Op::Select: \
  case Op::ArrayAllocate: case Op::ArrayCount: case Op::MatrixProduct: case Op::GlobalGet: case Op::GlobalSet: \
  case Op::FunctionRef: case Op::Closure: case Op::Apply: case Op::ParallelMap: case Op::LaneMap: \
  case Op::IsConstant: case Op::Jvp: case Op::TaylorSeries: case Op::Vjp: case Op::CanDifferentiate: \
  case Op::IsUndifferentiated: case Op::WithoutDerivative: case Op::WithRule: case Op::WitnessFunction: \
  case Op::MakeDifferentiable: case Op::DifferentiableFunction: case Op::DifferentiableFunctionExtract: \
  case Op::Checkpoint: case Op::BeginMute: case Op::EndMute: case Op::Copy: case Op::Destroy: case Op::If: \
  case Op::For: case Op::While: case Op::Yield: case Op::Return: case Op::TapedApply: case Op::TapedVjp: \
  case Op::Trace: case LANE_STORAGE_OPS
// clang-format on

/// Whether it is one of `SCALAR_OPS`.
bool isScalarOp(Op op);

/// A set of `Flag`s.
using Flags = uint16_t;

/// An instruction's declaration says which of these it may have. Any may have those in `markFlags`.
enum Flag : Flags {
  /// Floating-point arithmetic that may be reordered.
  Reassociate = 1U << 0U,
  /// A `for` that counts down.
  Reversed = 1U << 1U,
  /// An `update` of an element of `array_allocate` that nothing has set yet, or a `matrix_product` into one.
  Initializes = 1U << 2U,
  /// A `scale` that gives zero when either operand is zero.
  EitherZero = 1U << 3U,
  /// That factor of a `matrix_product` is stored transposed.
  TransposeLeft = 1U << 4U,
  TransposeRight = 1U << 5U,
  /// A `jvp` of order 2 whose last coefficients matter only as a sum over the `lane_map` around it.
  Summed = 1U << 6U,
  /// A `with_rule` whose closure is known to be linear.
  Linear = 1U << 7U,
  /// Later code runs the same computation, and would stop in the same way. So this instruction may be removed if its
  /// results are unused, even if it could stop the program.
  Repeated = 1U << 8U,
  /// Part of a forward or a reverse derivative, for reports.
  InForwardMode = 1U << 9U,
  InReverseMode = 1U << 10U,
  /// A loop that is in lanes already, or that is short. Neither unrolling it nor vectorizing it would pay.
  Final = 1U << 11U,
  /// An `if` whose condition seldom holds.
  Rare = 1U << 12U,
  /// A `taped_apply`, and each `taped_vjp` of its tape, where these stand so near that the optimizer can share the work
  /// of a short callee among them.
  Transient = 1U << 15U,
};
inline constexpr Flags modeFlags = InForwardMode | InReverseMode;
/// The flags that say nothing of what an instruction computes.
inline constexpr Flags markFlags = Repeated | modeFlags;

struct FlagSpelling {
  Flag flag;
  std::string_view spelling;
};
inline constexpr FlagSpelling flagSpellings[] = {{Reassociate, "reassociate"},
                                                 {Reversed, "reversed"},
                                                 {Initializes, "initializes"},
                                                 {EitherZero, "either_zero"},
                                                 {TransposeLeft, "transpose_left"},
                                                 {TransposeRight, "transpose_right"},
                                                 {Summed, "summed"},
                                                 {Linear, "linear"},
                                                 {Transient, "transient"},
                                                 {Final, "final"},
                                                 {Rare, "rare"},
                                                 {Repeated, "repeated"},
                                                 {InForwardMode, "forward_mode"},
                                                 {InReverseMode, "reverse_mode"}};

} // namespace talus
