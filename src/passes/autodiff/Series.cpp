// y' = Σ slope · x' gives j·y[j] = Σ i·x[i]·slope[j - i]. A slope is itself arithmetic on x and y, so its series
// comes from the same recurrence, and no primitive needs a Taylor rule of its own.
#include "passes/autodiff/Series.h"

#include "passes/autodiff/Slopes.h"

#include <unordered_map>

namespace talus::autodiff {
namespace {

class Expansion {
public:
  Expansion(Builder& builder, const Inst& inst, const std::vector<Series>& operands, bool summed)
      : builder(builder), formulas(builder), summed(summed) {
    formulas.remember(inst);
    for (size_t i = 0; i < operands.size(); ++i) known[inst.operands[i]] = operands[i];
  }

  /// Coefficient `j`, where 0 is the value itself.
  Value* coefficient(Value* value, size_t j) {
    if (j == 0) return value;
    while (known[value].size() < j) {
      Value* next = compute(*value->def, known[value].size() + 1);
      known[value].push_back(next);
    }
    return known[value][j - 1];
  }

private:
  Value* compute(const Inst& inst, size_t j) {
    if (inst.op == Op::Select) return selected(inst, j);
    if (!hasSlopes(inst) || isStep(inst)) return nullptr;
    bool isProduct = inst.op == Op::Multiply || inst.op == Op::Scale;
    Value* linear = nullptr;
    Value* mixed = isProduct ? crossTerms(inst, j) : nullptr;
    for (size_t operand = 0; operand < inst.operands.size(); ++operand) {
      if (Value* top = coefficient(inst.operands[operand], j))
        linear = addTangents(builder, linear, applySlope(builder, inst, operand, top, slope(inst, operand)));
      if (!isProduct) mixed = addTangents(builder, mixed, chainTerms(inst, operand, j));
    }
    // Only the instruction's own result leaves the expansion, and only it reaches j = 2 when summed.
    if (mixed && summed) mixed = builder.unary(Op::LaneMean, mixed);
    return addTangents(builder, linear, mixed);
  }

  Value* slope(const Inst& inst, size_t operand) {
    return slopeOf(inst, operand, formulas, [](Value* value) { return value; });
  }

  /// Σ a[i]·b[j - i] for 0 < i < j.
  Value* crossTerms(const Inst& inst, size_t j) {
    Value* sum = nullptr;
    for (size_t i = 1; i < j; ++i)
      sum = addTangents(builder, sum, product(coefficient(inst.operands[0], i), coefficient(inst.operands[1], j - i)));
    return sum;
  }

  /// (1/j) Σ i·x[i]·slope[j - i] for 0 < i < j.
  Value* chainTerms(const Inst& inst, size_t operand, size_t j) {
    Value* x = inst.operands[operand];
    Value* sum = nullptr;
    for (size_t i = 1; i < j; ++i) {
      Value* factor = coefficient(x, i);
      Value* slopeTerm = factor ? coefficient(slope(inst, operand), j - i) : nullptr;
      if (slopeTerm) sum = addTangents(builder, sum, product(times(factor, static_cast<double>(i)), slopeTerm));
    }
    return sum ? times(sum, 1.0 / static_cast<double>(j)) : nullptr;
  }

  Value* selected(const Inst& inst, size_t j) {
    Value* ifTrue = coefficient(inst.operands[1], j);
    Value* ifFalse = coefficient(inst.operands[2], j);
    if (!ifTrue && !ifFalse) return nullptr;
    Value* zero = formulas.number(inst.result()->type, 0);
    return builder.select(inst.operands[0], ifTrue ? ifTrue : zero, ifFalse ? ifFalse : zero);
  }

  Value* product(Value* a, Value* b) { return a && b ? builder.binary(Op::Scale, a, b, EitherZero) : nullptr; }

  Value* times(Value* value, double factor) {
    return factor == 1 ? value : formulas.emit(Op::Multiply, {value, formulas.number(value->type, factor)});
  }

  Builder& builder;
  Formulas formulas;
  bool summed;
  std::unordered_map<Value*, Series> known;
};

} // namespace

Value* addTangents(Builder& builder, Value* left, Value* right) {
  if (!left || !right) return left ? left : right;
  return builder.binary(Op::Add, left, right, Reassociate);
}

Series seriesOfArithmetic(Builder& builder, const Inst& inst, const std::vector<Series>& operands, bool summed) {
  Expansion expansion(builder, inst, operands, summed);
  Series series;
  for (size_t j = 1; j <= operands[0].size(); ++j) series.push_back(expansion.coefficient(inst.result(), j));
  return series;
}

} // namespace talus::autodiff
