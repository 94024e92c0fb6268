#include "passes/autodiff/Kinks.h"

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/autodiff/Forward.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Slopes.h"

#include <algorithm>
#include <cmath>

namespace talus::autodiff {
namespace {

using enum MathFunction;

struct Kink {
  /// Whether the instruction is at it. Null if it has none.
  Value* isReached = nullptr;
  std::string what;
};

/// Emits the tests of one instruction. They compare constants, so a higher derivative finds no tie in them.
class KinkFinder {
public:
  KinkFinder(Builder& builder, const Activity& activity, unsigned highestOrder)
      : builder(builder), activity(activity), highestOrder(highestOrder) {}

  Kink kinkOf(const Inst& inst) {
    if (auto math = inst.match<op::Math>()) {
      // A step is never active, since its slope is zero.
      if (isStep(inst)) return jumpOf(math->function, held(math->arguments.front()));
      return activity.isActive(inst) ? kinkOf(*math) : Kink();
    }
    if (auto conversion = inst.match<op::Convert>(); conversion && inst.result()->type.is(TypeKind::Int)) {
      Value* x = held(conversion->operand);
      return {both(isWhole(x), negated(equals(x, 0))), "'Int' is at a jump"};
    }
    if (inst.op == Op::Divide && activity.isActive(inst.as<op::Divide>().right) && activity.isActive(inst))
      return {equals(held(inst.as<op::Divide>().right), 0), "a division has an infinite slope"};
    auto sides = inst.match<op::Binary>();
    if (!sides || !inst.result()->type.is(TypeKind::Bool) || sides->left == sides->right) return {};
    return {areTied(sides->left, sides->right), "a comparison is at a tie"};
  }

  /// Whether no varied operand is more than a constant zero in disguise, or null if that cannot be.
  Value* hasOnlyConstantZeros(const Inst& inst) {
    auto math = inst.match<op::Math>();
    if (math && math->function == Pow) return isConstantZero(math->arguments.front());
    Value* all = builder.boolean(true);
    for (Value* operand : inst.operands)
      if (activity.isVaried(operand)) all = both(all, isConstantZero(operand));
    return all;
  }

private:
  Value* held(Value* x) { return builder.unary(Op::WithoutDerivative, x); }
  Value* number(const Value* like, double value) { return builder.real(like->type, value); }
  Value* equals(Value* x, double value) { return builder.compare(Op::Equal, x, number(x, value)); }
  Value* isBelow(Value* x, double value) { return builder.compare(Op::Less, x, number(x, value)); }
  Value* isWhole(Value* x) { return builder.compare(Op::Equal, x, builder.math(Floor, {x})); }
  Value* size(Value* x) { return builder.math(Abs, {x}); }
  Value* both(Value* a, Value* b) { return builder.binary(Op::And, a, b); }
  Value* either(Value* a, Value* b) { return builder.binary(Op::Or, a, b); }
  Value* negated(Value* a) { return builder.unary(Op::Not, a); }

  /// An infinity stays where it is when the inputs move, so it ties with nothing.
  Value* areTied(Value* a, Value* b) {
    return both(builder.compare(Op::Equal, held(a), held(b)), isBelow(size(held(a)), INFINITY));
  }

  Kink jumpOf(MathFunction function, Value* x) {
    std::string what = format("'{}' is at a jump", spelling(function));
    if (function == Sign) return {equals(x, 0), what};
    if (function == Round) return {equals(size(builder.subtract(x, builder.math(Round, {x}))), 0.5), what};
    return {both(isWhole(x), isBelow(size(x), INFINITY)), what};
  }

  Kink kinkOf(const op::Math& math) {
    Value* x = held(math.arguments.front());
    Value* y = held(math.arguments.back());
    std::string_view name = spelling(math.function);
    std::string steep = format("'{}' has an infinite slope", name);
    switch (math.function) {
    case Abs: return {equals(x, 0), "'abs' or 'norm' is at its kink"};
    case Hypot:
    case Atan2: return {both(equals(x, 0), equals(y, 0)), format("'{}' is at the origin", name)};
    case Min:
    case Max:
      if (math.arguments.front() == math.arguments.back()) return {};
      return {areTied(x, y), format("'{}' is at a tie", name)};
    case Sqrt:
    case Cbrt:
    case Log:
    case Log2:
    case Log10: return {equals(x, 0), steep};
    case Log1p: return {equals(x, -1), steep};
    case Asin:
    case Acos:
    case Acosh:
    case Atanh: return {equals(size(x), 1), steep};
    case Pow: {
      if (!activity.isVaried(math.arguments.front())) return {};
      Value* isSteep = either(isBelow(y, 0), both(negated(isWhole(y)), isBelow(y, highestOrder)));
      return {both(equals(x, 0), isSteep), steep};
    }
    default: return {};
    }
  }

  /// Whether x is zero whatever the inputs are, as far as the arithmetic just before it shows.
  Value* isConstantZero(Value* x, unsigned depth = 8) {
    if (!activity.isVaried(x)) return equals(held(x), 0);
    if (!x->def || depth == 0) return builder.boolean(false);
    const Inst& inst = *x->def;
    auto first = [&] { return isConstantZero(inst.operands.front(), depth - 1); };
    auto last = [&] { return isConstantZero(inst.operands.back(), depth - 1); };
    if (inst.op == Op::Multiply || inst.op == Op::Add || inst.op == Op::Subtract) {
      Value* left = first();
      return inst.op == Op::Multiply ? either(left, last()) : both(left, last());
    }
    auto math = inst.match<op::Math>();
    bool followsFirst = inst.op == Op::Divide || inst.op == Op::Negate || inst.op == Op::Convert ||
                        (math && (math->function == Pow || math->arguments.size() == 1));
    return followsFirst ? both(first(), equals(held(x), 0)) : builder.boolean(false);
  }

  Builder& builder;
  const Activity& activity;
  unsigned highestOrder;
};

/// A call that has no derivative, such as that of a predicate, may still compare varied values. It goes to a copy of
/// the callee that has the checks.
Function& watchedCopy(Differentiator& differentiator, Function& callee, const Indices& varied) {
  Function*& known = differentiator.watchedCopies[{&callee, varied}];
  if (known) return *known;
  Function& copy = differentiator.createFunction(callee.name + listed("$watched", varied), callee.type(), callee);
  known = &copy;
  differentiator.settleQueries(callee);
  adoptBody(copy, callee.entry());
  Function draft{FunctionHeader(copy)};
  adoptBody(draft, callee.entry());
  trapKinks(differentiator, draft, Activity(draft, varied, {}, differentiator.dependences), 1);
  adoptBody(copy, draft.entry());
  return copy;
}

} // namespace

void trapKinks(Differentiator& differentiator, Function& function, const Activity& activity, unsigned highestOrder) {
  Rewriter(function).run([&](Builder& before, Inst& inst) {
    auto isVaried = [&](const Value* value) { return activity.isVaried(value); };
    if (std::ranges::none_of(inst.operands, isVaried)) return true;
    before.location = inst.location;
    if (inst.op == Op::Apply) {
      Function* callee = Call(inst).direct();
      if (!callee || isOpaque(*callee) || activity.isActive(inst)) return true;
      ValueSpan arguments = Call(inst).arguments;
      Indices varied = positionsWhere(arguments.size(), [&](size_t i) { return isVaried(arguments[i]); });
      inst.set(&op::Apply::callee, before.functionRef(watchedCopy(differentiator, *callee, varied)));
      return true;
    }
    // A slope's formula has only the kinks of its function, which were checked. But a power grows steeper each time.
    auto math = inst.match<op::Math>();
    if (!isScalarOp(inst.op) || (inst.has(InForwardMode) && !(math && math->function == Pow))) return true;
    KinkFinder finder(before, activity, highestOrder);
    auto [isReached, what] = finder.kinkOf(inst);
    if (!isReached) return true;
    Value* isSmooth = before.binary(Op::Or, before.unary(Op::Not, isReached), finder.hasOnlyConstantZeros(inst));
    before.check(isSmooth, intern(what + ", where only a convention decides the derivative"));
    return true;
  });
}

} // namespace talus::autodiff
