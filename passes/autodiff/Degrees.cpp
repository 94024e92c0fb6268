#include "passes/autodiff/Degrees.h"

#include <algorithm>
#include <cmath>

namespace talus::autodiff {
namespace {

/// A recursion could raise the power without end.
constexpr int highestPower = 8;
/// A number below this, or above its reciprocal, only guards against underflow or overflow.
constexpr double negligible = 1e-25;

Degree highest(const Degrees& degrees) { return degrees.empty() ? Degree() : *std::ranges::max_element(degrees); }

Degree homogeneous(int power, bool isOdd, Reading reading) {
  Degree degree{Degree::Homogeneous, power, isOdd};
  bool isKept = reading == Reading::Strict ? degree == Degree::linear() : std::abs(power) <= highestPower;
  return isKept ? degree : Degree::failing(Fault::Nonlinear);
}

/// Whether scaling v leaves it as it is.
bool isInvariant(const Degree& degree) { return degree.kind <= Degree::Homogeneous && !degree.power && !degree.isOdd; }

/// Of the functions that norms are made of, where no operand is `Other` or above.
std::optional<Degree> degreeOfMagnitude(MathFunction function, Degrees operands) {
  bool dropsSign = function == MathFunction::Abs || function == MathFunction::Hypot;
  if (dropsSign)
    for (Degree& operand : operands) operand.isOdd = false;
  Degree all = mix(operands);
  if (all.isOdd) return std::nullopt;
  if (dropsSign || function == MathFunction::Min || function == MathFunction::Max) return all;
  if (function != MathFunction::Sqrt || all.power % 2 != 0) return std::nullopt;
  all.power /= 2;
  return all;
}

} // namespace

Degree mix(const Degree& a, const Degree& b) {
  const Degree& higher = std::max(a, b);
  const Degree& lower = std::min(a, b);
  if (a == b || lower.kind == Degree::Zero || higher.kind >= Degree::Other || (isInvariant(a) && isInvariant(b)))
    return higher;
  return Degree::failing(lower.kind == Degree::Constant ? Fault::Offset : Fault::Nonlinear);
}

Degree mix(const Degrees& degrees) {
  if (Degree worst = highest(degrees); worst.kind >= Degree::Other) return worst;
  Degree all;
  for (const Degree& degree : degrees) all = mix(all, degree);
  return all;
}

Degree product(const Degree& a, const Degree& b, Reading reading) {
  if (a.kind == Degree::Zero || b.kind == Degree::Zero) return {};
  const Degree& higher = std::max(a, b);
  if (higher.kind != Degree::Homogeneous) return higher;
  return homogeneous(a.power + b.power, a.isOdd != b.isOdd, reading);
}

Degree quotient(const Degree& dividend, const Degree& divisor, Reading reading) {
  // A divisor is `Zero` until the analysis of its loop has reached the assignment to it.
  if (reading == Reading::Lenient && divisor.kind == Degree::Zero) return {};
  if (!divisor.varies()) return dividend;
  Degree reciprocal = divisor;
  if (divisor.kind == Degree::Homogeneous) reciprocal = homogeneous(-divisor.power, divisor.isOdd, reading);
  return product(dividend, reciprocal, reading);
}

Degree degreeOfNumber(double number, Reading reading) {
  bool isGuard = std::abs(number) < negligible || std::abs(number) > 1 / negligible;
  return {number == 0 || (reading == Reading::Lenient && isGuard) ? Degree::Zero : Degree::Constant};
}

Degree degreeOfNonlinear(const Inst& inst, const Degrees& operands, Reading reading) {
  Degree worst = highest(operands);
  bool givesFloats = inst.result()->type.holdsFloats();
  if (reading == Reading::Lenient) {
    if (inst.op == Op::WithoutDerivative) return worst;
    auto math = inst.match<op::Math>();
    if (math && worst.kind <= Degree::Homogeneous)
      if (auto magnitude = degreeOfMagnitude(math->function, operands)) return *magnitude;
    bool comparesFloats =
        inst.result()->type.is(TypeKind::Bool) && inst.is<op::Binary>() && inst.as<op::Binary>().left->type.isFloat();
    // A test of a size is taken to be one of convergence. A test of a sign is not.
    bool testsSign = (inst.op == Op::Less || inst.op == Op::LessEqual) && std::ranges::any_of(operands, &Degree::isOdd);
    if ((comparesFloats && !testsSign) || std::ranges::all_of(operands, isInvariant))
      return comparesFloats ? Degree() : std::max(worst, {Degree::Constant});
  }
  if (!worst.varies()) return {Degree::Constant};
  if (worst.kind >= (givesFloats ? Degree::Other : Degree::Branching)) return worst;
  if (givesFloats) return Degree::failing(Fault::Nonlinear);
  return Degree::failing(inst.result()->type.is(TypeKind::Bool) ? Fault::Test : Fault::Nonlinear, nullptr,
                         Degree::Branching);
}

} // namespace talus::autodiff
