// Each primitive's derivative, stated once for every mode and order.
#pragma once

#include "ir/Builder.h"

#include <map>

namespace talus::autodiff {

/// Emits scalar arithmetic, and gives the same value for the same expression.
/// That closes the chain sin, cos, -sin, … which a Taylor series follows.
class Formulas {
public:
  explicit Formulas(Builder& builder) : builder(builder) {}

  Value* number(Type type, double value);
  Value* emit(Op op, Values operands, Attributes attributes = {});
  /// Notes an instruction that exists already.
  void remember(const Inst& inst) { remember(inst, inst.operands, inst.result()); }
  /// The same for a copy of it, with these operands and this result.
  void remember(const Inst& inst, Values operands, Value* result);

private:
  using Key = std::tuple<Op, int64_t, Values>;
  Builder& builder;
  std::map<Key, Value*> emitted;
  std::map<std::pair<const void*, double>, Value*> numbers;
};

/// Whether `slopeOf` covers the instruction.
bool hasSlopes(const Inst& inst);
/// Whether its slope is zero wherever it has one, as that of `floor` is.
bool isStep(const Inst& inst);
/// Whether it passes on one operand and ignores the other, whose tangent may then be anything.
bool choosesAnOperand(const Inst& inst);

/// The partial derivative of an arithmetic instruction by one operand. `primal` supplies those of its operands and
/// its result that the formula reads.
Value* slopeOf(const Inst& inst, size_t operand, Formulas& formulas, FunctionRef<Value*(Value*)> primal);

/// A tangent or adjoint times the slope of `inst` by `operand`. Zero stays zero.
Value* applySlope(Builder& builder, const Inst& inst, size_t operand, Value* tangent, Value* slope);

} // namespace talus::autodiff
