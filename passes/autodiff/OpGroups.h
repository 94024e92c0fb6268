// Groups of instructions for the switches of the forward and reverse transforms, as in ir/Op.h.
#pragma once

#include "ir/Op.h"

// clang-format off
/// Arithmetic whose derivative Slopes.cpp states.
#define SLOPED_OPS \
  Op::Add: case Op::Subtract: case Op::Multiply: case Op::Divide: case Op::Negate: case Op::Math: case Op::Scale
/// They give a function value. One that is active has captured an active value, and is refused.
#define FUNCTION_VALUE_OPS \
  Op::Closure: case Op::MakeDifferentiable: case Op::DifferentiableFunction: case Op::DifferentiableFunctionExtract
/// They have no result that can vary with an operand.
#define NEVER_ACTIVE_OPS \
  Op::Constant: case Op::Default: case Op::Remainder: case Op::And: case Op::Or: case Op::Xor: case Op::Not: \
  case Op::ShiftLeft: case Op::ShiftRight: case COMPARISON_OPS: case Op::ArrayAllocate: case Op::ArrayCount: \
  case CHECK_OPS: case Op::GlobalGet: case Op::GlobalSet: case Op::FunctionRef: case Op::IsConstant: \
  case Op::CanDifferentiate: case Op::IsUndifferentiated: case Op::WitnessFunction: case Op::Checkpoint: \
  case Op::BeginMute: case Op::EndMute: case Op::Yield: case Op::Return: case Op::Trace
/// `prepare` replaces those that are active.
#define PREPARED_AWAY_OPS Op::TaylorSeries: case Op::LaneMap: case Op::TapedApply
/// `prepare` replaces those that are active, save in forward mode at a constant point.
#define LINEAR_OPERATOR_OPS Op::Jvp: case Op::TapedVjp
/// They belong to stages before or after differentiation, or to reverse code, which is never differentiated.
#define OTHER_STAGE_OPS RAW_OPS: case TAPE_OPS: case LANE_OPS: case LANE_STORAGE_OPS: \
  case Op::Copy: case Op::Destroy
/// All but `SLOPED_OPS`.
#define UNSLOPED_OPS \
  MOVING_OPS: case FUNCTION_VALUE_OPS: case NEVER_ACTIVE_OPS: case PREPARED_AWAY_OPS: case OTHER_STAGE_OPS: \
  case Op::Convert: case Op::Select: case Op::WithoutDerivative: case Op::MatrixProduct: case Op::If: case Op::For: \
  case Op::While: case Op::WithRule: case Op::Apply: case Op::ParallelMap: case Op::Vjp: case LINEAR_OPERATOR_OPS
// clang-format on
