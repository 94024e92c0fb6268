// The pass `square-lengths`. A length has a kink at the origin, where its slope counts as 0. Its square is smooth, but
// the product rule would give that a Hessian of 0 there. So the square is written as the sum of squares that it is:
//
//   %r = math [hypot] %x, %y
//   %s = multiply %r, %r          =>      %s = add (multiply %x, %x), (multiply %y, %y)
//
// A length is an `abs`, a `hypot` or a call of the library's `norm`. The product may have other factors, as
// `k * r * r` and `(r / s) * (r / s)` do. Such a one may be finite where the squares are not, so it changes only
// where r is 0. So does a `pow` whose exponent is not known to be 2 until it runs.
//
// The square of the library's `abs` of a whole array or matrix becomes the square of its argument.
#include "ir/LibraryNames.h"
#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/Passes.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"

#include <algorithm>

namespace talus {
namespace {

/// How many instructions back a factor, or a likeness of two values, is sought.
constexpr unsigned farthest = 6;

bool isMath(const Value* value, MathFunction function) {
  auto math = value->match<op::Math>();
  return math && math->function == function;
}

bool callsLibrary(const Inst* inst, std::string_view name) {
  const Function* callee = inst && inst->op == Op::Apply ? Call(*inst).direct() : nullptr;
  return callee && callee->home == library::coreModule && callee->sourceName == name && callee->rules.empty();
}

/// The elements whose `norm` the value is, or null. They are the last leaf of a matrix too.
Value* normedElements(const Value* value) {
  if (!callsLibrary(value->def, library::norm.name)) return nullptr;
  Value* elements = Call(*value->def).arguments.back();
  return elements->type == Type::array(value->type) ? elements : nullptr;
}

/// The operands of a product, or the one by which a negation or a quotient is zero.
ValueSpan factorsOf(const Value* value) {
  if (value->definedBy(Op::Multiply)) return value->def->operands;
  bool hasOne = value->definedBy(Op::Negate) || value->definedBy(Op::Divide);
  return hasOne ? ValueSpan(value->def->operands).first(1) : ValueSpan();
}

/// Appends the lengths among the factors of a value.
void findLengths(Value* value, Values& lengths, unsigned depth = farthest) {
  if (isMath(value, MathFunction::Abs) || isMath(value, MathFunction::Hypot) || normedElements(value))
    lengths.push_back(value);
  for (Value* factor : depth == 0 ? ValueSpan() : factorsOf(value)) findLengths(factor, lengths, depth - 1);
}

/// The product with `replacement` in place of one factor `length`, or null if it has none.
Value* withFactor(Builder& builder, Value* product, Value* length, Value* replacement, unsigned depth = farthest) {
  if (product == length) return replacement;
  for (size_t i = 0; depth > 0 && i < factorsOf(product).size(); ++i) {
    Values operands = product->def->operands;
    operands[i] = withFactor(builder, operands[i], length, replacement, depth - 1);
    if (operands[i]) return builder.value(product->def->withOperands(operands), product->type);
  }
  return nullptr;
}

/// The elements whose `abs` those of this array are, or null.
Value* signedElements(const Value* array) {
  if (!array->type.isArray() || !callsLibrary(array->def, spelling(MathFunction::Abs))) return nullptr;
  Value* elements = Call(*array->def).arguments.back();
  return elements->type == array->type && array->type.holdsFloats() ? elements : nullptr;
}

class LengthSquarer {
public:
  explicit LengthSquarer(const PassOptions& options) : options(options) {}

  bool run(Function& function) {
    bool changed = false;
    Rewriter rewriter(function);
    rewriter.run([&](Builder& before, Inst& inst) {
      before.location = inst.location;
      changed |= dropAbsOfArrays(inst);
      if (inst.results.size() != 1 || !inst.result()->type.isFloat()) return true;
      Value* smooth = inst.op == Op::Multiply                    ? rewritten(before, inst)
                      : isMath(inst.result(), MathFunction::Pow) ? rewrittenPower(before, inst)
                                                                 : nullptr;
      if (smooth) rewriter.replace(inst.result(), smooth);
      changed |= smooth != nullptr;
      return smooth == nullptr;
    });
    if (changed) simplifyFunction(function, effects);
    return changed;
  }

private:
  /// In `pow(abs(v), 2)` and `abs(v) * abs(v)`.
  bool dropAbsOfArrays(Inst& call) {
    bool isPower = callsLibrary(&call, spelling(MathFunction::Pow)) && realConstant(call.operands.back()) == 2.0;
    if (!isPower && !callsLibrary(&call, "*")) return false;
    std::vector<Value**> arrays;
    for (Value*& operand : call.operands)
      if (signedElements(operand)) arrays.push_back(&operand);
    if (isPower ? arrays.empty() : arrays.size() != 2 || !areEqual(*arrays[0], *arrays[1])) return false;
    for (Value** array : arrays) *array = signedElements(*array);
    return true;
  }

  /// x · x, in which x may be a length too.
  Value* square(Builder& builder, Value* x) {
    Value* product = builder.multiply(x, x);
    Value* smooth = rewritten(builder, *product->def);
    return smooth ? smooth : product;
  }

  Value* sumOfSquares(Builder& builder, const Value* length) {
    Value* elements = normedElements(length);
    if (!elements) {
      auto sides = length->def->as<op::Math>().arguments;
      Value* first = square(builder, sides.front());
      return builder.add(first, square(builder, sides.back()));
    }
    auto addSquare = [&](Builder& body, Value* index, const Values& total) {
      return Values{body.binary(Op::Add, total.front(), square(body, body.elementAt(elements, index)), Reassociate)};
    };
    Value* begin = builder.integer(0);
    Values zero{builder.real(length->type, 0)};
    return builder.forLoop(begin, builder.count(elements), zero, addSquare).front();
  }

  static Value* equals(Builder& builder, Value* x, double number) {
    return builder.compare(Op::Equal, builder.unary(Op::WithoutDerivative, x), builder.real(x->type, number));
  }

  /// `simplify` has made a product of each power whose exponent is the constant 2.
  Value* rewrittenPower(Builder& builder, const Inst& power) {
    Value* base = power.operands.front();
    Value* exponent = power.operands.back();
    Values lengths;
    findLengths(base, lengths);
    if (lengths.empty() || realConstant(exponent)) return nullptr;
    Value* isSquare = equals(builder, exponent, 2);
    Value* isAtKink = builder.binary(Op::And, isSquare, equals(builder, base, 0));
    auto smooth = [&](Builder& at) { return Values{square(at, base)}; };
    auto asWritten = [&](Builder& at) { return Values{at.value(power, base->type)}; };
    return builder.ifThenElse(isAtKink, smooth, asWritten).front();
  }

  /// `simplify` has merged equal numbers, but not the equal arrays of `norm(a - b) * norm(a - b)`.
  bool areEqual(const Value* a, const Value* b, unsigned depth = farthest) {
    if (a == b) return true;
    if (depth == 0 || !a->def || !b->def || a->index != b->index || !a->def->regions.empty()) return false;
    if (!a->def->withOperands(b->def->operands).isSameAs(*b->def) || a->type != b->type) return false;
    Effects does = effects.ofItself(*a->def);
    auto areEqualOperands = [&](const Value* x, const Value* y) { return areEqual(x, y, depth - 1); };
    return !does.writes && !does.reads && std::ranges::equal(a->def->operands, b->def->operands, areEqualOperands);
  }

  Value* rewritten(Builder& builder, const Inst& product) {
    auto [left, right] = product.as<op::Multiply>();
    Values inLeft;
    Values inRight;
    findLengths(left, inLeft);
    findLengths(right, inRight);
    for (Value* first : inLeft)
      for (Value* second : inRight)
        if (areEqual(first, second)) return rewritten(builder, product, first, second);
    return nullptr;
  }

  /// `first` and `second` are the equal lengths in its two operands.
  Value* rewritten(Builder& builder, const Inst& product, Value* first, Value* second) {
    Value* left = product.as<op::Multiply>().left;
    Value* right = product.as<op::Multiply>().right;
    auto productWith = [&](Builder& at, Value* replacement) {
      Value* newLeft = withFactor(at, left, first, replacement);
      return at.value(product.withOperands({newLeft, withFactor(at, right, second, replacement)}), left->type);
    };
    if (isMath(first, MathFunction::Abs)) return productWith(builder, first->def->as<op::Math>().arguments.front());
    auto smooth = [&](Builder& at) {
      Value* otherFactors = productWith(at, at.real(left->type, 1));
      return Values{at.multiply(otherFactors, sumOfSquares(at, first))};
    };
    // `--trap-kinks` would stop at a length that stayed in use.
    if ((left == first && right == second) || options.trapsKinks) return smooth(builder).front();
    auto asWritten = [&](Builder& at) { return Values{at.value(product, left->type)}; };
    return builder.ifThenElse(equals(builder, first, 0), smooth, asWritten).front();
  }

  const PassOptions& options;
  EffectAnalysis effects;
};

} // namespace

bool squareLengths(Module& module, PassContext& context) {
  LengthSquarer squarer(context.options);
  bool changed = false;
  for (Function* function : structuredFunctions(module)) changed |= squarer.run(*function);
  return changed;
}

} // namespace talus
