// The folds of `simplify` for scalars. Those on floating-point numbers keep every derivative, and are exact but for
// whole powers, which become products.
//
//   add (add %i, 1), 2   =>   add %i, 3
//   add %x, -0.0         =>   %x             but `add %x, 0.0` stays, since it turns -0 into 0
#include "passes/analysis/Affine.h"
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

/// It serves `Float` too: for these four operations, rounding to a double and then to a float gives the same as
/// rounding to a float at once.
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
  auto [left, right] = inst.as<op::Binary>();
  auto rank = [](const Value* value) { return std::pair(value->definedBy(Op::Constant) != nullptr, value->id); };
  if (rank(right) < rank(left)) inst.become({inst.op, op::Binary{right, left}});
}

/// The x of a value that is `op x`, for a unary `op`; or else null.
Value* operandOf(Op op, const Value* value) {
  return value->definedBy(op) ? value->def->as<op::Unary>().operand : nullptr;
}

/// The number in a constant, or in each lane of one.
std::optional<double> uniformConstant(const Value* value) {
  if (value->definedBy(Op::Default)) return 0.0;
  const Value* lane = operandOf(Op::LaneSplat, value);
  return realConstant(lane ? lane : value);
}

/// Looks back through at most `depth` instructions.
bool isSurelyFinite(const Value* value, unsigned depth = 3) {
  if (auto constant = uniformConstant(value)) return std::isfinite(*constant);
  if (!value->def || depth == 0) return false;
  if (auto select = value->match<op::Select>())
    return isSurelyFinite(select->ifTrue, depth - 1) && isSurelyFinite(select->ifFalse, depth - 1);
  if (auto conversion = value->match<op::Convert>()) return conversion->operand->type.is(TypeKind::Int);
  bool keepsMagnitude = value->definedBy(Op::Negate) || value->definedBy(Op::LaneSplat);
  return keepsMagnitude && isSurelyFinite(value->def->as<op::Unary>().operand, depth - 1);
}

/// Whether a `scale` by `factor` is a plain product, whatever the other operand.
bool isFiniteAndNotZero(std::optional<double> factor) { return factor && *factor != 0 && std::isfinite(*factor); }

bool areOpposite(const Value* left, const Value* right) {
  return operandOf(Op::Not, left) == right || operandOf(Op::Not, right) == left;
}

} // namespace

Value* bundleMember(const Value* bundle, DerivativeKind member) {
  if (auto request = bundle->match<op::MakeDifferentiable>())
    return member == DerivativeKind::Original ? request->original : nullptr;
  auto members = bundle->match<op::DifferentiableFunction>();
  if (!members) return nullptr;
  if (member == DerivativeKind::Original) return members->original;
  return member == DerivativeKind::Jvp ? members->jvp : members->vjp;
}

Value* Simplifier::fold(Inst& inst) {
  if (inst.results.size() != 1) return nullptr;
  Type type = inst.result()->type;
  auto operand = [&]() -> Value* { return inst.as<op::Unary>().operand; };
  switch (inst.op) {
  case Op::Constant:
  case Op::Default: return pooled(inst);
  case ARITHMETIC_OPS:
    if (type.is(TypeKind::Bool)) return foldLogic(inst);
    if (type.is(TypeKind::Int)) return foldInteger(inst);
    return type.isFloat() || type.element().isFloat() ? foldReal(inst) : nullptr;
  case COMPARISON_OPS: return foldComparison(inst);
  case Op::Select: return foldSelect(inst.as<op::Select>());
  case Op::Convert: return foldConvert(operand(), type);
  case Op::Math: return foldMath(inst.as<op::Math>());
  case Op::Scale: return foldScale(inst);
  case Op::Extract: return foldExtract(inst);
  case Op::Update: return foldUpdate(inst);
  case Op::ArrayCount: return foldCount(inst);
  case Op::IsConstant: return operand()->definedBy(Op::Constant) ? boolean(true) : nullptr;
  case Op::WithoutDerivative:
    // A closure stays known, with constant captures.
    if (auto closure = operand()->match<op::Closure>()) {
      Values captures = toValues(closure->captures);
      for (Value*& capture : captures) capture = make(op::WithoutDerivative{capture}, capture->type);
      return make(op::Closure{closure->code, captures}, type);
    }
    return type.is(TypeKind::Int) || type.is(TypeKind::Bool) ? operand() : nullptr;
  case Op::DifferentiableFunctionExtract: {
    auto [bundle, member] = inst.as<op::DifferentiableFunctionExtract>();
    return bundleMember(bundle, member);
  }
  case Op::LaneGet: return operandOf(Op::LaneSplat, inst.as<op::LaneGet>().lanes);
  case Op::LaneAny: return operandOf(Op::LaneSplat, operand());
  default: return nullptr;
  }
}

Value* Simplifier::foldInteger(Inst& inst) {
  Op op = inst.op;
  if (auto unary = inst.match<op::Unary>()) {
    auto operand = integerConstant(unary->operand);
    return operand ? integer(op == Op::Not ? ~*operand : negated(*operand)) : nullptr;
  }
  if (traitsOf(op).commutes) orderOperands(inst);
  auto [left, right] = inst.as<op::Binary>();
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
    return make(op::Add{inner.base, integer(*evaluate(Op::Add, inner.constant, *addend))}, left->type);
  }
  // (a - b) + b and b + (a - b).
  if (auto difference = left->match<op::Subtract>(); difference && difference->right == right) return difference->left;
  if (auto difference = right->match<op::Subtract>(); difference && difference->right == left) return difference->left;
  return nullptr;
}

Value* Simplifier::foldIntegerDifference(Value* left, Value* right) {
  if (auto subtrahend = integerConstant(right)) return make(op::Add{left, integer(negated(*subtrahend))}, left->type);
  if (Offset a(left), b(right); a.base == b.base) return integer(*evaluate(Op::Subtract, a.constant, b.constant));
  if (auto sum = left->match<op::Add>()) {
    if (sum->left == right) return sum->right;
    if (sum->right == right) return sum->left;
  }
  return nullptr;
}

Value* Simplifier::foldReal(Inst& inst) {
  Op op = inst.op;
  Type type = inst.result()->type;
  if (auto negation = inst.match<op::Negate>()) {
    if (auto operand = realConstant(negation->operand)) return real(type, -*operand);
    return operandOf(Op::Negate, negation->operand);
  }
  auto [left, right] = inst.as<op::Binary>();
  auto a = uniformConstant(left);
  auto b = uniformConstant(right);
  // An operation that makes a NaN stays, for `--trap-nan`.
  if (a && b && type.isFloat()) return std::isnan(evaluate(op, *a, *b)) ? nullptr : real(type, evaluate(op, *a, *b));
  // x + -0 and x - 0 are x for every x. The other zero turns -0 into 0, which only `reassociate` may ignore.
  auto addsNothing = [&](std::optional<double> term, bool isNegative) {
    return term == 0.0 && (std::signbit(*term) == isNegative || inst.has(Reassociate));
  };
  if (op == Op::Add || op == Op::Subtract) {
    if (addsNothing(b, op == Op::Add)) return left;
    if (addsNothing(a, true)) return op == Op::Add ? right.value : make(op::Negate{right}, type);
    return foldNegatedTerm(inst);
  }
  if (b == 1.0) return left;
  if (b == -1.0) return make(op::Negate{left}, type);
  if (op == Op::Multiply && a == -1.0) return make(op::Negate{right}, type);
  return op == Op::Multiply && a == 1.0 ? right : nullptr;
}

/// a + -b and -b + a become a - b, and a - -b becomes a + b.
Value* Simplifier::foldNegatedTerm(const Inst& sum) {
  auto combined = [&](Op op, Value* a, Value* b) { return make({op, op::Binary{a, b}, sum.flags}, a->type); };
  auto [left, right] = sum.as<op::Binary>();
  if (Value* term = operandOf(Op::Negate, right))
    return combined(sum.op == Op::Add ? Op::Subtract : Op::Add, left, term);
  Value* term = operandOf(Op::Negate, left);
  return sum.op == Op::Add && term ? combined(Op::Subtract, right, term) : nullptr;
}

Value* Simplifier::power(Value* base, unsigned exponent) {
  if (exponent == 1) return base;
  Value* root = power(base, exponent / 2);
  Value* square = make(op::Multiply{root, root}, base->type);
  return exponent % 2 == 0 ? square : make(op::Multiply{square, base}, base->type);
}

Value* Simplifier::foldMath(const op::Math& math) {
  Value* x = math.arguments.front();
  if (math.function == MathFunction::Pow) {
    auto exponent = uniformConstant(math.arguments.back());
    bool isWhole =
        exponent && *exponent >= 1 && *exponent <= largestMultipliedPower && *exponent == std::floor(*exponent);
    return isWhole ? power(x, static_cast<unsigned>(*exponent)) : nullptr;
  }
  auto operand = realConstant(x);
  if (!operand) return nullptr;
  double result = x->type.is(TypeKind::Float) ? evaluate(math.function, static_cast<float>(*operand))
                                              : evaluate(math.function, *operand);
  return std::isnan(result) ? nullptr : real(x->type, result);
}

/// A `scale` differs from a product only where a zero meets an infinity or a NaN.
Value* Simplifier::foldScale(const Inst& inst) {
  auto [tangent, slope] = inst.as<op::Scale>();
  auto knownTangent = uniformConstant(tangent);
  auto knownSlope = uniformConstant(slope);
  if (knownTangent == 0.0) return tangent;
  if (tangent->type != slope->type) return nullptr;
  if (knownSlope == 0.0 && inst.has(EitherZero)) return slope;
  bool isProduct = inst.has(EitherZero) ? isFiniteAndNotZero(knownTangent) || isFiniteAndNotZero(knownSlope)
                                        : knownTangent || isSurelyFinite(slope);
  auto flags = static_cast<Flags>(inst.flags & Reassociate);
  if (isProduct) return make({op::Multiply{tangent, slope}, flags}, tangent->type);
  // In forward mode a tangent is ready before a slope that needs the result, so it has time to be halved, exactly.
  auto product = slope->match<op::Multiply>();
  if (!product || !inst.has(InForwardMode)) return nullptr;
  auto [factor, rest] = static_cast<op::Binary>(*product);
  if (uniformConstant(rest) == 0.5) std::swap(factor, rest);
  if (uniformConstant(factor) != 0.5) return nullptr;
  return make({op::Scale{make(op::Multiply{tangent, factor}, tangent->type), rest}, inst.flags}, tangent->type);
}

Value* Simplifier::foldLogic(Inst& inst) {
  if (auto negation = inst.match<op::Not>()) return foldNot(negation->operand);
  orderOperands(inst);
  auto [left, right] = inst.as<op::Binary>();
  auto known = booleanConstant(right);
  if (inst.op == Op::Xor) return !known ? nullptr : *known ? negation(left) : left.value;
  // The value of one operand that settles the result.
  bool deciding = inst.op == Op::Or;
  if (known == deciding || areOpposite(left, right)) return boolean(deciding);
  return known || left == right ? left : nullptr;
}

Value* Simplifier::foldNot(Value* operand) {
  if (auto known = booleanConstant(operand)) return boolean(!*known);
  if (Value* inner = operandOf(Op::Not, operand)) return inner;
  auto comparison = operand->match<op::Binary>();
  if (!comparison) return nullptr;
  auto [left, right] = *comparison;
  // With a NaN, both a < b and b ≤ a are false.
  bool isOrdered = left->type.is(TypeKind::Int);
  switch (operand->def->op) {
  case Op::Equal: return make(op::NotEqual{left, right}, operand->type);
  case Op::NotEqual: return make(op::Equal{left, right}, operand->type);
  case Op::Less: return isOrdered ? make(op::LessEqual{right, left}, operand->type) : nullptr;
  case Op::LessEqual: return isOrdered ? make(op::Less{right, left}, operand->type) : nullptr;
  default: return nullptr;
  }
}

Value* Simplifier::foldComparison(Inst& inst) {
  Op op = inst.op;
  bool isEquality = op == Op::Equal || op == Op::NotEqual;
  if (isEquality) orderOperands(inst);
  auto [left, right] = inst.as<op::Binary>();
  if (auto a = realConstant(left), b = realConstant(right); a && b) return boolean(compare(op, *a, *b));
  if (auto known = booleanConstant(right); known && isEquality)
    return *known == (op == Op::Equal) ? left.value : negation(left);
  if (!left->type.is(TypeKind::Int)) return nullptr;
  if (auto a = integerConstant(left), b = integerConstant(right); a && b) return boolean(compare(op, *a, *b));
  // A choice between two constants, as the tag of an enum often is, becomes a choice between the two outcomes.
  if (auto choice = left->match<op::Select>(); choice && integerConstant(right)) {
    auto a = integerConstant(choice->ifTrue);
    auto b = integerConstant(choice->ifFalse);
    auto outcome = [&](int64_t chosen) { return boolean(compare(op, chosen, *integerConstant(right))); };
    if (a && b) return make(op::Select{choice->condition, outcome(*a), outcome(*b)}, Type::boolean());
  }
  if (isEquality) {
    bool differ = facts.proves(left, 1, right) || facts.proves(right, 1, left);
    return differ || left == right ? boolean(differ == (op == Op::NotEqual)) : nullptr;
  }
  int gap = op == Op::Less ? 1 : 0;
  if (facts.proves(left, gap, right)) return boolean(true);
  return facts.proves(right, 1 - gap, left) ? boolean(false) : nullptr;
}

Value* Simplifier::foldSelect(const op::Select& select) {
  auto [condition, ifTrue, ifFalse] = select;
  Value* inAllLanes = operandOf(Op::LaneSplat, condition);
  if (auto known = booleanConstant(inAllLanes ? inAllLanes : condition.value)) return *known ? ifTrue : ifFalse;
  if (ifTrue == ifFalse) return ifTrue;
  Type type = ifTrue->type;
  if (Value* opposite = operandOf(Op::Not, condition)) return make(op::Select{opposite, ifFalse, ifTrue}, type);
  if (auto known = booleanConstant(ifFalse))
    return *known ? make(op::Or{negation(condition), ifTrue}, type) : make(op::And{condition, ifTrue}, type);
  if (auto known = booleanConstant(ifTrue))
    return *known ? make(op::Or{condition, ifFalse}, type) : make(op::And{negation(condition), ifFalse}, type);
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
