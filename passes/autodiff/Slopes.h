// Each primitive's derivative, stated once for every mode and order.
#pragma once

#include "ir/Builder.h"

#include <map>
#include <unordered_map>

namespace talus::autodiff {

/// Emits scalar arithmetic, and gives the same value for the same expression. So the slope of the slope of sin(x) is
/// made from the sin(x) that exists already, and a Taylor series of any order needs only one sine and one cosine.
class Formulas {
public:
  /// Reverse code is final. Forward code may be differentiated again, or expanded into a series.
  enum Use : uint8_t { Final, MayBeDifferentiated };

  Formulas(Builder& builder, Use use) : use(use), builder(builder) {}

  const Use use;

  Value* number(Type type, double value);
  Value* emit(const Operation& operation, Type result);
  Value* negated(Value* value) { return emit(op::Negate{{value}}, value->type); }
  /// Notes an instruction that exists already.
  void remember(const Inst& inst) { remember(inst, inst.result()); }
  void remember(Operation operation, Value* result);

private:
  struct Hash {
    size_t operator()(const Operation& operation) const { return operation.hash(); }
  };
  struct IsSame {
    bool operator()(const Operation& left, const Operation& right) const { return left.isSameAs(right); }
  };

  Builder& builder;
  std::unordered_map<Operation, Value*, Hash, IsSame> emitted;
  std::map<std::pair<const void*, double>, Value*> numbers;
};

/// Whether `slopeOf` covers the instruction: it is one of `SLOPED_OPS`.
bool hasSlopes(const Inst& inst);
/// Whether its slope is zero wherever it has one, as that of `floor` is.
bool isStep(const Inst& inst);
/// Whether one operand can settle the result alone, as in `min`, `max` and `scale [either_zero]`. The tangent of the
/// other may then be anything.
bool choosesAnOperand(const Inst& inst);

/// The partial derivative of an arithmetic instruction by one operand.
struct Partial {
  const Inst& inst;
  size_t operand;
  /// A constant zero may keep the result from depending on the operand. See ConstantZeros.h.
  bool mayBeCutOff;
};

/// `primal` supplies those of the instruction's operands and its result that the formula reads.
Value* slopeOf(const Partial& partial, Formulas& formulas, FunctionRef<Value*(Value*)> primal);

/// A tangent or adjoint times that slope. Zero stays zero.
Value* applySlope(Builder& builder, const Partial& partial, Value* tangent, Value* slope);

} // namespace talus::autodiff
