// Constant folding and identities. Those on floating-point numbers are exact, and keep every derivative.
#include "passes/opt/Simplifier.h"

#include <cmath>

namespace talus {
namespace {

int64_t wrapped(uint64_t bits) { return static_cast<int64_t>(bits); }
int64_t negated(int64_t number) { return wrapped(0 - static_cast<uint64_t>(number)); }

int64_t shiftedLeft(int64_t number, int64_t count) {
  if (count >= 64) return 0;
  if (count >= 0) return wrapped(static_cast<uint64_t>(number) << count);
  return number >> (count <= -64 ? 63 : -count);
}

std::optional<int64_t> evaluate(Op op, int64_t left, int64_t right) {
  auto a = static_cast<uint64_t>(left);
  auto b = static_cast<uint64_t>(right);
  if ((op == Op::Divide || op == Op::Remainder) && right == 0) return std::nullopt;
  switch (op) {
  case Op::Add: return wrapped(a + b);
  case Op::Subtract: return wrapped(a - b);
  case Op::Multiply: return wrapped(a * b);
  case Op::Divide: return right == -1 ? negated(left) : left / right;
  case Op::Remainder: return right == -1 ? 0 : left % right;
  case Op::And: return left & right;
  case Op::Or: return left | right;
  case Op::Xor: return left ^ right;
  case Op::ShiftLeft: return shiftedLeft(left, right);
  case Op::ShiftRight: return shiftedLeft(left, right <= -64 ? 64 : -right);
  default: return std::nullopt;
  }
}

/// A double holds enough digits for these to round to the right float too.
double evaluate(Op op, double left, double right) {
  if (op == Op::Add) return left + right;
  if (op == Op::Subtract) return left - right;
  return op == Op::Multiply ? left * right : left / right;
}

/// NaN for the functions that are left to the code generator.
template <class Real> Real evaluate(MathFunction function, Real x) {
  switch (function) {
  case MathFunction::Sqrt: return std::sqrt(x);
  case MathFunction::Exp: return std::exp(x);
  case MathFunction::Log: return std::log(x);
  case MathFunction::Sin: return std::sin(x);
  case MathFunction::Cos: return std::cos(x);
  case MathFunction::Abs: return std::abs(x);
  case MathFunction::Floor: return std::floor(x);
  case MathFunction::Ceil: return std::ceil(x);
  default: return NAN;
  }
}

template <class Number> bool compare(Op op, Number left, Number right) {
  if (op == Op::Equal) return left == right;
  if (op == Op::NotEqual) return left != right;
  return op == Op::Less ? left < right : left <= right;
}

/// Puts a constant operand on the right, and otherwise orders the operands, so that equal sums merge.
void orderOperands(Inst& inst) {
  Values& operands = inst.operands;
  auto rank = [](const Value* value) { return std::pair(value->definedBy(Op::Constant) != nullptr, value->id); };
  if (rank(operands[1]) < rank(operands[0])) std::swap(operands[0], operands[1]);
}

/// The number in a constant, or in each lane of one.
std::optional<double> uniformConstant(const Value* value) {
  if (value->definedBy(Op::Default)) return 0.0;
  return realConstant(value->definedBy(Op::LaneSplat) ? value->def->operands[0] : value);
}

bool isSurelyFinite(const Value* value, unsigned depth = 3) {
  if (auto constant = uniformConstant(value)) return std::isfinite(*constant);
  if (!value->def || depth == 0) return false;
  const Values& operands = value->def->operands;
  switch (value->def->op) {
  case Op::Convert: return operands[0]->type.is(TypeKind::Int);
  case Op::Negate:
  case Op::LaneSplat: return isSurelyFinite(operands[0], depth - 1);
  case Op::Select: return isSurelyFinite(operands[1], depth - 1) && isSurelyFinite(operands[2], depth - 1);
  default: return false;
  }
}

/// Whether a `scale` by `factor` is a plain product, whatever the other operand.
bool isFiniteAndNotZero(std::optional<double> factor) { return factor && *factor != 0 && std::isfinite(*factor); }

bool areOpposite(const Value* left, const Value* right) {
  return (left->definedBy(Op::Not) && left->def->operands[0] == right) ||
         (right->definedBy(Op::Not) && right->def->operands[0] == left);
}

Value* foldBundleExtract(const Inst& inst) {
  const Inst* bundle = inst.operands[0]->definedBy(Op::DifferentiableFunction);
  auto member = static_cast<size_t>(inst.derivativeKind());
  return bundle && member < bundle->operands.size() ? bundle->operands[member] : nullptr;
}

} // namespace

Value* Simplifier::fold(Inst& inst) {
  if (inst.results.size() != 1) return nullptr;
  Type type = inst.result()->type;
  Value* first = inst.operands.empty() ? nullptr : inst.operands[0];
  switch (inst.op) {
  case Op::Constant:
  case Op::Default: return pooled(inst);
#define ARITHMETIC_OP(Name, Spelling, Effect) case Op::Name:
#include "ir/Ops.def"
    if (type.is(TypeKind::Bool)) return foldLogic(inst);
    if (type.is(TypeKind::Int)) return foldInteger(inst);
    return type.isFloat() || type.element().isFloat() ? foldReal(inst) : nullptr;
#define COMPARISON_OP(Name, Spelling, Effect) case Op::Name:
#include "ir/Ops.def"
    return foldComparison(inst);
  case Op::Select: return foldSelect(first, inst.operands[1], inst.operands[2]);
  case Op::Convert: return foldConvert(first, type);
  case Op::Math: return foldMath(inst);
  case Op::Scale: return foldScale(inst);
  case Op::Extract: return foldExtract(inst);
  case Op::Update: return foldUpdate(inst);
  case Op::ArrayCount: return foldCount(inst);
  case Op::IsConstant: return first->definedBy(Op::Constant) ? boolean(true) : nullptr;
  case Op::WithoutDerivative: return type.is(TypeKind::Int) || type.is(TypeKind::Bool) ? first : nullptr;
  case Op::DifferentiableFunctionExtract: return foldBundleExtract(inst);
  case Op::LaneGet:
  case Op::LaneAny: return first->definedBy(Op::LaneSplat) ? first->def->operands[0] : nullptr;
  default: return nullptr;
  }
}

Value* Simplifier::foldInteger(Inst& inst) {
  Op op = inst.op;
  if (op == Op::Negate || op == Op::Not) {
    auto operand = integerConstant(inst.operands[0]);
    return operand ? integer(op == Op::Not ? ~*operand : negated(*operand)) : nullptr;
  }
  if (op == Op::Add || op == Op::Multiply || op == Op::And || op == Op::Or || op == Op::Xor) orderOperands(inst);
  Value* left = inst.operands[0];
  Value* right = inst.operands[1];
  auto a = integerConstant(left);
  auto b = integerConstant(right);
  if (a && b) {
    auto result = evaluate(op, *a, *b);
    return result ? integer(*result) : nullptr;
  }
  if (op == Op::Add) return foldIntegerSum(left, right);
  if (op == Op::Subtract) return foldIntegerDifference(left, right);
  if (b == 1 && (op == Op::Multiply || op == Op::Divide)) return left;
  if (b == 1 && op == Op::Remainder) return integer(0);
  if (b != 0 || op == Op::Divide || op == Op::Remainder) return nullptr;
  return op == Op::Multiply || op == Op::And ? right : left;
}

Value* Simplifier::foldIntegerSum(Value* left, Value* right) {
  if (auto addend = integerConstant(right)) {
    if (*addend == 0) return left;
    Offset inner(left);
    if (inner.constant == 0) return nullptr;
    return make(Op::Add, {inner.base, integer(*evaluate(Op::Add, inner.constant, *addend))}, left->type);
  }
  if (left->definedBy(Op::Subtract) && left->def->operands[1] == right) return left->def->operands[0];
  if (right->definedBy(Op::Subtract) && right->def->operands[1] == left) return right->def->operands[0];
  return nullptr;
}

Value* Simplifier::foldIntegerDifference(Value* left, Value* right) {
  if (auto subtrahend = integerConstant(right)) return make(Op::Add, {left, integer(negated(*subtrahend))}, left->type);
  if (Offset a(left), b(right); a.base == b.base) return integer(*evaluate(Op::Subtract, a.constant, b.constant));
  if (const Inst* sum = left->definedBy(Op::Add)) {
    if (sum->operands[0] == right) return sum->operands[1];
    if (sum->operands[1] == right) return sum->operands[0];
  }
  return nullptr;
}

Value* Simplifier::foldReal(Inst& inst) {
  Op op = inst.op;
  Type type = inst.result()->type;
  Value* left = inst.operands[0];
  if (op == Op::Negate) {
    if (auto operand = realConstant(left)) return real(type, -*operand);
    return left->definedBy(Op::Negate) ? left->def->operands[0] : nullptr;
  }
  Value* right = inst.operands[1];
  auto a = uniformConstant(left);
  auto b = uniformConstant(right);
  // An operation that makes a NaN stays, for `--trap-nan`.
  if (a && b && type.isFloat()) return std::isnan(evaluate(op, *a, *b)) ? nullptr : real(type, evaluate(op, *a, *b));
  auto addsNothing = [&](std::optional<double> term, bool isNegative) {
    return term == 0.0 && (std::signbit(*term) == isNegative || inst.has(Reassociate));
  };
  if (op == Op::Add || op == Op::Subtract) {
    if (addsNothing(b, op == Op::Add)) return left;
    if (addsNothing(a, true)) return op == Op::Add ? right : make(Op::Negate, {right}, type);
    return foldNegatedTerm(inst);
  }
  if (b == 1.0) return left;
  if (b == -1.0) return make(Op::Negate, {left}, type);
  if (op == Op::Multiply && a == -1.0) return make(Op::Negate, {right}, type);
  return op == Op::Multiply && a == 1.0 ? right : nullptr;
}

Value* Simplifier::foldNegatedTerm(const Inst& sum) {
  auto combined = [&](Op op, Value* left, const Value* negative) {
    return make(op, {left, negative->def->operands[0]}, left->type, {.flags = sum.attributes.flags});
  };
  Value* left = sum.operands[0];
  Value* right = sum.operands[1];
  if (right->definedBy(Op::Negate)) return combined(sum.op == Op::Add ? Op::Subtract : Op::Add, left, right);
  return sum.op == Op::Add && left->definedBy(Op::Negate) ? combined(Op::Subtract, right, left) : nullptr;
}

Value* Simplifier::foldMath(Inst& inst) {
  Value* x = inst.operands[0];
  if (inst.math() == MathFunction::Pow) {
    auto exponent = uniformConstant(inst.operands[1]);
    if (exponent == 2.0) return make(Op::Multiply, {x, x}, x->type);
    return exponent == 1.0 ? x : nullptr;
  }
  auto operand = realConstant(x);
  if (!operand) return nullptr;
  double result = x->type.is(TypeKind::Float) ? evaluate(inst.math(), static_cast<float>(*operand))
                                              : evaluate(inst.math(), *operand);
  return std::isnan(result) ? nullptr : real(x->type, result);
}

Value* Simplifier::foldScale(Inst& inst) {
  Value* tangent = inst.operands[0];
  Value* slope = inst.operands[1];
  auto knownTangent = uniformConstant(tangent);
  auto knownSlope = uniformConstant(slope);
  if (knownTangent == 0.0) return tangent;
  if (tangent->type != slope->type) return nullptr;
  if (knownSlope == 0.0 && inst.has(EitherZero)) return slope;
  bool isProduct = inst.has(EitherZero) ? isFiniteAndNotZero(knownTangent) || isFiniteAndNotZero(knownSlope)
                                        : knownTangent || isSurelyFinite(slope);
  auto flags = static_cast<uint16_t>(inst.attributes.flags & Reassociate);
  return isProduct ? make(Op::Multiply, {tangent, slope}, tangent->type, {.flags = flags}) : nullptr;
}

Value* Simplifier::foldLogic(Inst& inst) {
  if (inst.op == Op::Not) return foldNot(inst.operands[0]);
  orderOperands(inst);
  Value* left = inst.operands[0];
  Value* right = inst.operands[1];
  auto known = booleanConstant(right);
  if (inst.op == Op::Xor) return !known ? nullptr : *known ? negation(left) : left;
  bool deciding = inst.op == Op::Or;
  if (known == deciding || areOpposite(left, right)) return boolean(deciding);
  return known || left == right ? left : nullptr;
}

Value* Simplifier::foldNot(Value* operand) {
  if (auto known = booleanConstant(operand)) return boolean(!*known);
  if (operand->definedBy(Op::Not)) return operand->def->operands[0];
  if (!operand->def || operand->def->operands.size() != 2) return nullptr;
  Value* left = operand->def->operands[0];
  Value* right = operand->def->operands[1];
  bool isOrdered = left->type.is(TypeKind::Int);
  switch (operand->def->op) {
  case Op::Equal: return make(Op::NotEqual, {left, right}, operand->type);
  case Op::NotEqual: return make(Op::Equal, {left, right}, operand->type);
  case Op::Less: return isOrdered ? make(Op::LessEqual, {right, left}, operand->type) : nullptr;
  case Op::LessEqual: return isOrdered ? make(Op::Less, {right, left}, operand->type) : nullptr;
  default: return nullptr;
  }
}

Value* Simplifier::foldComparison(Inst& inst) {
  Op op = inst.op;
  bool isEquality = op == Op::Equal || op == Op::NotEqual;
  if (isEquality) orderOperands(inst);
  Value* left = inst.operands[0];
  Value* right = inst.operands[1];
  if (auto a = realConstant(left), b = realConstant(right); a && b) return boolean(compare(op, *a, *b));
  if (auto known = booleanConstant(right); known && isEquality)
    return *known == (op == Op::Equal) ? left : negation(left);
  if (!left->type.is(TypeKind::Int)) return nullptr;
  if (auto a = integerConstant(left), b = integerConstant(right); a && b) return boolean(compare(op, *a, *b));
  // The tag of an enum whose case was just chosen.
  if (const Inst* choice = left->definedBy(Op::Select); choice && integerConstant(right)) {
    auto a = integerConstant(choice->operands[1]);
    auto b = integerConstant(choice->operands[2]);
    auto outcome = [&](int64_t chosen) { return boolean(compare(op, chosen, *integerConstant(right))); };
    if (a && b) return make(Op::Select, {choice->operands[0], outcome(*a), outcome(*b)}, Type::boolean());
  }
  if (isEquality) {
    bool differ = facts.proves(left, 1, right) || facts.proves(right, 1, left);
    return differ || left == right ? boolean(differ == (op == Op::NotEqual)) : nullptr;
  }
  int gap = op == Op::Less ? 1 : 0;
  if (facts.proves(left, gap, right)) return boolean(true);
  return facts.proves(right, 1 - gap, left) ? boolean(false) : nullptr;
}

Value* Simplifier::foldSelect(Value* condition, Value* ifTrue, Value* ifFalse) {
  if (auto known = booleanConstant(condition)) return *known ? ifTrue : ifFalse;
  if (ifTrue == ifFalse) return ifTrue;
  Type type = ifTrue->type;
  if (condition->definedBy(Op::Not)) return make(Op::Select, {condition->def->operands[0], ifFalse, ifTrue}, type);
  if (auto known = booleanConstant(ifFalse))
    return *known ? make(Op::Or, {negation(condition), ifTrue}, type) : make(Op::And, {condition, ifTrue}, type);
  if (auto known = booleanConstant(ifTrue))
    return *known ? make(Op::Or, {condition, ifFalse}, type) : make(Op::And, {negation(condition), ifFalse}, type);
  return nullptr;
}

Value* Simplifier::foldConvert(Value* operand, Type type) {
  if (operand->type == type) return operand;
  if (auto whole = integerConstant(operand); whole && type.isFloat())
    return real(type, type.is(TypeKind::Float) ? static_cast<float>(*whole) : static_cast<double>(*whole));
  auto number = realConstant(operand);
  if (!number) return nullptr;
  if (type.isFloat()) return real(type, *number);
  return type.is(TypeKind::Int) && std::abs(*number) < 0x1p63 ? integer(static_cast<int64_t>(*number)) : nullptr;
}

} // namespace talus
