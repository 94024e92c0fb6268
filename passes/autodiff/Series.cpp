// The Taylor series of arithmetic. For y = f(x) the chain rule is y' = slope · x', and comparing coefficients gives
//
//   j·y[j] = Σ i·x[i]·slope[j - i]   for 0 < i ≤ j,   summed over the operands x.
//
// A slope is itself arithmetic on x and y, so its series comes from the same recurrence. For y = exp(x) the slope is y,
// and y[2] = x[2]·y[0] + ½·x[1]·y[1]. So no primitive needs a Taylor rule of its own.
#include "passes/autodiff/Series.h"

#include "passes/autodiff/Slopes.h"

#include <algorithm>
#include <unordered_map>

namespace talus::autodiff {
namespace {

/// Whether no term of its series can be infinite, unless a coefficient of the result is too.
bool isRegular(const Inst& inst) {
  if (auto math = inst.match<op::Math>()) return hasTrait(math->function, MathTrait::Regular);
  return inst.op == Op::Multiply || inst.op == Op::Divide;
}

/// Works out the series of one instruction's result, and of the values in its slopes as far as they are needed.
class Expansion {
public:
  Expansion(Builder& builder, const Inst& inst, const std::vector<Series>& operands, bool summed,
            FunctionRef<bool(size_t)> mayBeCutOff)
      : builder(builder), formulas(builder, Formulas::MayBeDifferentiated), root(inst), mayBeCutOff(mayBeCutOff),
        summed(summed), hasRegularTerms(isRegular(inst)) {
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
  /// Coefficient `j` of the result: the terms with i = j, which are as for a tangent, and the `mixedTerms`.
  Value* compute(const Inst& inst, size_t j) {
    if (inst.op == Op::Select) return selected(inst, j);
    if (!hasSlopes(inst) || isStep(inst)) return nullptr;
    Value* linear = nullptr;
    for (size_t operand = 0; operand < inst.operands.size(); ++operand)
      if (Value* top = coefficient(inst.operands[operand], j))
        linear = addTangents(builder, linear, applySlope(builder, partial(inst, operand), top, slope(inst, operand)));
    Value* mixed = mixedTerms(inst, j);
    // A summed series has order 2 and needs its slopes only to order 1, so only the final result has mixed terms.
    if (mixed && summed) mixed = builder.unary(Op::LaneMean, mixed);
    return addTangents(builder, linear, mixed);
  }

  Partial partial(const Inst& inst, size_t operand) const {
    return {inst, operand, &inst == &root && mayBeCutOff(operand)};
  }

  Value* slope(const Inst& inst, size_t operand) {
    return slopeOf(partial(inst, operand), formulas, [](Value* value) { return value; });
  }

  /// The part of coefficient `j` that comes from lower ones. A quotient y = a / b and a root y = √x solve y·b = a and
  /// y·y = x for it, which takes one sum where the series of their slopes would take several.
  Value* mixedTerms(const Inst& inst, size_t j) {
    if (auto factors = inst.match<op::Multiply>()) return crossTerms(factors->left, factors->right, j);
    if (auto factors = inst.match<op::Scale>()) return crossTerms(factors->tangent, factors->slope, j);
    auto math = inst.match<op::Math>();
    bool isRoot = math && math->function == MathFunction::Sqrt;
    if (isRoot || inst.op == Op::Divide) {
      Value* excess = crossTerms(isRoot ? inst.result() : inst.as<op::Divide>().right.value, inst.result(), j);
      // The slope by the first operand is 1 / b, or 1 / 2y.
      return excess ? builder.scale(excess, formulas.negated(slope(inst, 0))) : nullptr;
    }
    Value* sum = nullptr;
    for (size_t operand = 0; operand < inst.operands.size(); ++operand)
      sum = addTangents(builder, sum, chainTerms(inst, operand, j));
    return sum;
  }

  /// Σ a[i]·b[j - i] for 0 < i < j. In a square, the terms are equal in pairs.
  Value* crossTerms(Value* a, Value* b, size_t j) {
    Value* sum = nullptr;
    for (size_t i = 1; a == b ? 2 * i < j : i < j; ++i)
      sum = addTangents(builder, sum, product(coefficient(a, i), coefficient(b, j - i), j));
    if (a != b) return sum;
    Value* middle = j % 2 == 0 ? coefficient(a, j / 2) : nullptr;
    return addTangents(builder, addTangents(builder, sum, sum), product(middle, middle, j));
  }

  /// (1/j) Σ i·x[i]·slope[j - i] for 0 < i < j.
  Value* chainTerms(const Inst& inst, size_t operand, size_t j) {
    Value* x = inst.operands[operand];
    Value* sum = nullptr;
    for (size_t i = 1; i < j; ++i) {
      Value* factor = coefficient(x, i);
      Value* slopeTerm = factor ? coefficient(slope(inst, operand), j - i) : nullptr;
      if (slopeTerm) sum = addTangents(builder, sum, product(times(factor, static_cast<double>(i)), slopeTerm, j));
    }
    return sum ? times(sum, 1.0 / static_cast<double>(j)) : nullptr;
  }

  Value* selected(const Inst& inst, size_t j) {
    auto choice = inst.as<op::Select>();
    Value* ifTrue = coefficient(choice.ifTrue, j);
    Value* ifFalse = coefficient(choice.ifFalse, j);
    if (!ifTrue && !ifFalse) return nullptr;
    Value* zero = formulas.number(inst.result()->type, 0);
    return builder.select(choice.condition, ifTrue ? ifTrue : zero, ifFalse ? ifFalse : zero);
  }

  /// A term of coefficient `j`. Tests for zero would be most of a long series' cost, so past the second order they are
  /// left out where they could only keep an infinity from becoming NaN.
  Value* product(Value* a, Value* b, size_t j) {
    if (!a || !b) return nullptr;
    return j > 2 && hasRegularTerms ? builder.multiply(a, b) : builder.scale(a, b, EitherZero);
  }

  Value* times(Value* value, double factor) {
    if (factor == 1) return value;
    return formulas.emit(op::Multiply{{value, formulas.number(value->type, factor)}}, value->type);
  }

  Builder& builder;
  Formulas formulas;
  const Inst& root;
  FunctionRef<bool(size_t)> mayBeCutOff;
  bool summed;
  bool hasRegularTerms;
  std::unordered_map<Value*, Series> known;
};

} // namespace

Value* addTangents(Builder& builder, Value* left, Value* right) {
  if (!left || !right) return left ? left : right;
  return builder.binary(Op::Add, left, right, Reassociate);
}

Series seriesOfArithmetic(Builder& builder, const Inst& inst, const std::vector<Series>& operands, bool summed,
                          FunctionRef<bool(size_t)> mayBeCutOff) {
  Expansion expansion(builder, inst, operands, summed, mayBeCutOff);
  Series series;
  size_t order = operands.front().size();
  for (size_t j = 1; j <= order; ++j) series.push_back(expansion.coefficient(inst.result(), j));
  return series;
}

} // namespace talus::autodiff
