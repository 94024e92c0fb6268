#include "passes/autodiff/Slopes.h"

#include "passes/autodiff/OpGroups.h"
#include "support/Diagnostics.h"

#include <numbers>

namespace talus::autodiff {
namespace {

using Math = MathFunction;

/// A value in a formula.
struct Expr {
  Formulas* formulas;
  Value* value;

  Expr like(double number) const { return {formulas, formulas->number(value->type, number)}; }
  Expr emit(const Operation& operation, Type type) const { return {formulas, formulas->emit(operation, type)}; }
  Expr with(Op op, Expr other) const { return emit({op, op::Binary{value, other.value}}, value->type); }
  Expr compared(Op op, Expr other) const { return emit({op, op::Binary{value, other.value}}, Type::boolean()); }
};

Expr operator+(Expr a, Expr b) { return a.with(Op::Add, b); }
Expr operator-(Expr a, Expr b) { return a.with(Op::Subtract, b); }
Expr operator*(Expr a, Expr b) { return a.with(Op::Multiply, b); }
Expr operator/(Expr a, Expr b) { return a.with(Op::Divide, b); }
Expr operator<(Expr a, Expr b) { return a.compared(Op::Less, b); }
Expr operator+(double a, Expr b) { return b.like(a) + b; }
Expr operator-(double a, Expr b) { return b.like(a) - b; }
Expr operator-(Expr a, double b) { return a - a.like(b); }
Expr operator*(double a, Expr b) { return b.like(a) * b; }
Expr operator/(double a, Expr b) { return b.like(a) / b; }
Expr operator-(Expr a) { return {a.formulas, a.formulas->negated(a.value)}; }

template <class... Rest> Expr call(Math function, Expr first, Rest... rest) {
  return first.emit(op::Math{function, {first.value, rest.value...}}, first.value->type);
}

Expr choose(Expr condition, Expr ifTrue, Expr ifFalse) {
  return condition.emit(op::Select{condition.value, ifTrue.value, ifFalse.value}, ifTrue.value->type);
}

/// a · b, but zero where a is, even if b is infinite.
Expr zeroOrTimes(Expr a, Expr b) { return a.emit(op::Scale{a.value, b.value}, a.value->type); }

/// Where a slope is taken: of y = f(x, …), by the operand x.
struct Point : Partial {
  Formulas& formulas;
  FunctionRef<Value*(Value*)> primal;

  bool isFirst() const { return operand == 0; }
  Expr x() const { return {&formulas, primal(inst.operands[operand])}; }
  Expr other() const { return {&formulas, primal(inst.operands[1 - operand])}; }
  Expr y() const { return {&formulas, primal(inst.result())}; }
  Expr number(double value) const { return {&formulas, formulas.number(inst.result()->type, value)}; }
};

/// A part of a slope that needs two formulas, because no one has both an accurate value and accurate derivatives.
/// For one, 1 - x² loses its digits near 1, and the slope of (1 - x)(1 + x) loses them near 0. `exact` is a function of
/// values that are `held`, and only the derivatives of `rough` are ever computed.
Expr refined(const Point& at, FunctionRef<Expr()> rough, Expr exact) {
  return at.formulas.use == Formulas::Final ? exact : call(Math::Refine, rough(), exact);
}

Expr held(Expr x) {
  return x.formulas->use == Formulas::Final ? x : x.emit(op::WithoutDerivative{{x.value}}, x.value->type);
}

Expr oneLessSquare(const Point& at) {
  Expr x = held(at.x());
  return refined(at, [&] { return 1 - at.x() * at.x(); }, (1 - x) * (1 + x));
}

/// The slope of the sigmoid at x. It is even, and is found on the side where nothing overflows or cancels.
Expr bell(Expr x) {
  Expr small = call(Math::Exp, -call(Math::Abs, x));
  Expr sum = 1 + small;
  return small / (sum * sum);
}

/// 1 - y² is 0 once y has rounded to 1, long before the slope underflows.
Expr tanhSlope(const Point& at) {
  return refined(at, [&] { return 1 - at.y() * at.y(); }, 4 * bell(2 * held(at.x())));
}

/// y(1 - y), which is ¼ - (y - ½)². Near x = 0 that difference cancels, but it is also ½·tanh(x/2).
Expr sigmoidSlope(const Point& at) {
  auto rough = [&] {
    Expr centred = refined(at, [&] { return at.y() - 0.5; }, 0.5 * call(Math::Tanh, 0.5 * held(at.x())));
    return 0.25 - centred * centred;
  };
  return refined(at, rough, bell(held(at.x())));
}

/// 1/(1 + x²). Its slope has the factor 1/x⁴, which underflows early. In terms of t = 1/x it has none.
Expr atanSlope(const Point& at) {
  auto plain = [](Expr x) { return 1 / (1 + x * x); };
  auto rough = [&] {
    Expr t = 1 / at.x();
    return choose(at.number(1) < call(Math::Abs, held(at.x())), t * t * plain(t), plain(at.x()));
  };
  return refined(at, rough, plain(held(at.x())));
}

/// x/y, and 0 at the origin. Where x is the longer side, the two terms of that quotient's slope cancel. In terms of the
/// ratio t of the sides it is ±1/√(1 + t²).
Expr hypotSlope(const Point& at) {
  auto plain = [&](Expr x, Expr y) { return choose(y.compared(Op::Equal, at.number(0)), at.number(0), x / y); };
  auto rough = [&] {
    Expr t = at.other() / at.x();
    Expr isLonger = call(Math::Abs, held(at.other())) < call(Math::Abs, held(at.x()));
    return choose(isLonger, call(Math::Sign, at.x()) / call(Math::Sqrt, 1 + t * t), plain(at.x(), at.y()));
  };
  return refined(at, rough, plain(held(at.x()), held(at.y())));
}

/// -y/x, by the divisor x. A y that is a constant zero must hide x from the derivatives of this slope too.
Expr divisorSlope(const Point& at) {
  Expr reciprocal = 1 / at.x();
  bool needsTest = at.mayBeCutOff && at.formulas.use != Formulas::Final;
  return -(needsTest ? zeroOrTimes(at.y(), reciprocal) : at.y() * reciprocal);
}

/// 1 for the operand that is chosen, 0 for the other, and ½ each at a tie.
Expr share(const Point& at, Expr wins, Expr loses) {
  return choose(wins, at.number(1), choose(loses, at.number(0), at.number(0.5)));
}

/// For pow(a, b), b·pow(a, b - 1) by a and pow(a, b)·log(a) by b. Each is zero where its first factor is, so that at
/// a = 0 neither the slope of pow(a, 0) by a nor that of pow(0, b) by b is 0·∞.
Expr powerSlope(const Point& at) {
  if (!at.isFirst()) return zeroOrTimes(at.y(), call(Math::Log, at.other()));
  Expr exponent = at.other();
  return zeroOrTimes(exponent, call(Math::Pow, at.x(), exponent - 1));
}

/// Dividing twice by the length, rather than once by its square, cannot overflow.
Expr angleSlope(const Point& at) {
  Expr length = at.isFirst() ? call(Math::Hypot, at.x(), at.other()) : call(Math::Hypot, at.other(), at.x());
  Expr size = at.other() / length / length;
  return at.isFirst() ? size : -size;
}

/// A Bessel function of the order that is `step` from this one's. Orders are written as the first one plus a constant,
/// so that (n + 1) - 1 and (n - 1) + 1 are one expression, and derivative k takes k² calls rather than 2ᵏ.
Expr neighbour(const Point& at, double step) {
  Value* first = at.inst.as<op::Math>().arguments.front();
  if (auto sum = first->match<op::Add>(); sum && realConstant(sum->left)) {
    step += *realConstant(sum->left);
    first = sum->right;
  }
  Expr order{&at.formulas, at.primal(first)};
  return call(at.inst.as<op::Math>().function, step == 0 ? order : step + order, at.x());
}

Expr mathSlope(const Point& at) {
  using namespace std::numbers;
  switch (at.inst.as<op::Math>().function) {
  // Where it can, a slope is in terms of the result, so that no second call is needed.
  case Math::Sqrt: return 0.5 * call(Math::Abs, 1 / at.y()); // +∞ at -0 too
  case Math::Cbrt: return 1 / (3 * at.y() * at.y());
  case Math::Exp: return at.y();
  case Math::Exp2: return ln2 * at.y();
  case Math::Expm1: return call(Math::Exp, at.x());
  case Math::Log: return 1 / at.x();
  case Math::Log2: return log2e / at.x();
  case Math::Log10: return log10e / at.x();
  case Math::Log1p: return 1 / (1 + at.x());
  case Math::Pow: return powerSlope(at);
  case Math::Sin: return call(Math::Cos, at.x());
  case Math::Cos: return -call(Math::Sin, at.x());
  case Math::Tan: return 1 + at.y() * at.y();
  case Math::Asin: return 1 / call(Math::Sqrt, oneLessSquare(at));
  case Math::Acos: return -1 / call(Math::Sqrt, oneLessSquare(at));
  case Math::Atan: return atanSlope(at);
  case Math::Atan2: return angleSlope(at);
  case Math::Sinh: return call(Math::Cosh, at.x());
  case Math::Cosh: return call(Math::Sinh, at.x());
  case Math::Tanh: return tanhSlope(at);
  case Math::Asinh: return 1 / call(Math::Hypot, at.x(), at.number(1));
  case Math::Acosh: return 1 / (call(Math::Sqrt, at.x() - 1) * call(Math::Sqrt, 1 + at.x()));
  case Math::Atanh: return 1 / oneLessSquare(at);
  case Math::Erf: return 2 * inv_sqrtpi * call(Math::Exp, -(at.x() * at.x()));
  case Math::Erfc: return -2 * inv_sqrtpi * call(Math::Exp, -(at.x() * at.x()));
  case Math::Lgamma: return call(Math::Polygamma, at.number(0), at.x());
  case Math::Polygamma: return at.isFirst() ? at.number(0) : call(Math::Polygamma, 1 + at.other(), at.x());
  case Math::Tgamma: return at.y() * call(Math::Polygamma, at.number(0), at.x());
  case Math::ErfcxDerivative: return at.isFirst() ? at.number(0) : call(Math::ErfcxDerivative, 1 + at.other(), at.x());
  case Math::NormalQuantile: return sqrt2 / inv_sqrtpi * call(Math::Exp, 0.5 * at.y() * at.y());
  case Math::BesselJ: return at.isFirst() ? at.number(0) : 0.5 * (neighbour(at, -1) - neighbour(at, 1));
  case Math::BesselI: return at.isFirst() ? at.number(0) : 0.5 * (neighbour(at, -1) + neighbour(at, 1));
  case Math::Hypot: return hypotSlope(at);
  case Math::Abs: return call(Math::Sign, at.x());
  case Math::Min: return share(at, at.x() < at.other(), at.other() < at.x());
  case Math::Max: return share(at, at.other() < at.x(), at.x() < at.other());
  case Math::Sigmoid: return sigmoidSlope(at);
  case Math::Softplus: return call(Math::Sigmoid, at.x());
  case Math::Refine: return at.number(at.isFirst() ? 1 : 0);
  case Math::Floor:
  case Math::Ceil:
  case Math::Round:
  case Math::Sign: return at.number(0);
  }
  internalError("unknown math function");
}

Expr slope(const Point& at) {
  switch (at.inst.op) {
  case Op::Add: return at.number(1);
  case Op::Subtract: return at.number(at.isFirst() ? 1 : -1);
  case Op::Negate: return at.number(-1);
  case Op::Multiply:
  case Op::Scale: return at.other();
  case Op::Divide: return at.isFirst() ? 1 / at.other() : divisorSlope(at);
  case Op::Math: return mathSlope(at);
  case UNSLOPED_OPS: break;
  }
  internalError(format("'{}' has no slope", spelling(at.inst.op)));
}

/// Routes the tangent through the choices of a `share`, which is quicker than a product and ignores an unchosen NaN.
Value* applyShare(Builder& builder, Value* tangent, Value* share) {
  if (auto choice = share->match<op::Select>()) {
    Value* ifTrue = applyShare(builder, tangent, choice->ifTrue);
    return builder.select(choice->condition, ifTrue, applyShare(builder, tangent, choice->ifFalse));
  }
  if (realConstant(share) == 0.0) return share;
  return realConstant(share) == 1.0 ? tangent : builder.multiply(tangent, share);
}

} // namespace

Value* Formulas::number(Type type, double value) {
  Value*& known = numbers[{type.identity(), value}];
  if (!known) known = builder.real(type, value);
  return known;
}

Value* Formulas::emit(const Operation& operation, Type result) {
  Value*& known = emitted[operation];
  if (!known) known = builder.value(operation, result);
  return known;
}

void Formulas::remember(Operation operation, Value* result) {
  // A formula has no flags, and is served by an instruction that has some.
  operation.flags = 0;
  emitted[std::move(operation)] = result;
}

bool hasSlopes(const Inst& inst) {
  switch (inst.op) {
  case SLOPED_OPS: return true;
  case UNSLOPED_OPS: break;
  }
  return false;
}

bool isStep(const Inst& inst) {
  auto math = inst.match<op::Math>();
  return math && hasTrait(math->function, MathTrait::Step);
}

bool choosesAnOperand(const Inst& inst) {
  auto math = inst.match<op::Math>();
  return inst.has(EitherZero) || (math && (math->function == Math::Min || math->function == Math::Max));
}

Value* slopeOf(const Partial& partial, Formulas& formulas, FunctionRef<Value*(Value*)> primal) {
  return slope({partial, formulas, primal}).value;
}

Value* applySlope(Builder& builder, const Partial& partial, Value* tangent, Value* slope) {
  const Inst& inst = partial.inst;
  if (realConstant(slope) == 1.0) return tangent;
  if (realConstant(slope) == -1.0) return builder.unary(Op::Negate, tangent);
  if (inst.op == Op::Math && choosesAnOperand(inst)) return applyShare(builder, tangent, slope);
  // The slope of scale(t, s) by s is t. Where t is zero the result is zero whatever s is, so its tangent is zero too.
  // Likewise, pow(0, b) is zero whatever b is.
  auto math = inst.match<op::Math>();
  bool firstHidesSecond = inst.op == Op::Scale || (math && math->function == Math::Pow);
  bool eitherZero = partial.mayBeCutOff || choosesAnOperand(inst) || (firstHidesSecond && partial.operand == 1);
  return builder.scale(tangent, slope, eitherZero ? EitherZero : 0);
}

} // namespace talus::autodiff
