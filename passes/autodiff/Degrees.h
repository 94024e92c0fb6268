// What Linearity.cpp computes with in place of numbers: how a value depends on the argument v of a rule's closure.
#pragma once

#include "ir/Inst.h"

#include <tuple>

namespace talus::autodiff {

/// The operation at which a value stopped being linear.
struct Fault {
  enum Reason : uint8_t {
    /// It was not linear when it was passed in, so the caller knows the operation.
    Inherited,
    Nonlinear,
    Offset,
    Test,
    HiddenCode,
    VaryingSlope,
    NoPullback,
    ConstantResult,
  };
  Reason reason = Inherited;
  /// Empty inside the library, until the user's call is reached.
  Location location;
  /// The function that the reason speaks of, if any.
  const Function* callee = nullptr;
};

struct Degree {
  /// A loop's values only rise in this order.
  enum Kind : uint8_t {
    /// Also whatever holds no floating-point number, and does not depend on v.
    Zero,
    Constant,
    /// Scaling v by t scales it by |t| to the `power`, and by the sign of t if it `isOdd`.
    Homogeneous,
    Other,
    /// v decides a condition, an `Int` or a shape too.
    Branching,
    /// It comes from code that cannot be read.
    Unknown,
  };
  Kind kind = Zero;
  int power = 0;
  bool isOdd = false;
  /// From `Other` on. Comparisons leave it out.
  Fault fault;

  static Degree linear() { return {Homogeneous, 1, true}; }
  static Degree failing(Fault::Reason reason, const Function* callee = nullptr, Kind kind = Other) {
    return {.kind = kind, .fault = {.reason = reason, .callee = callee}};
  }

  bool varies() const { return kind > Constant; }
  bool isLinearOrZero() const { return kind == Zero || *this == linear(); }
  bool operator==(const Degree& other) const { return (*this <=> other) == 0; }
  std::strong_ordering operator<=>(const Degree& other) const {
    return std::tie(kind, power, isOdd) <=> std::tie(other.kind, other.power, other.isOdd);
  }
};

using Degrees = std::vector<Degree>;

enum class Reading : uint8_t {
  /// Of code that will be transposed. Each step must be linear, so nothing else is `Homogeneous`.
  Strict,
  /// Of the body of a function with a rule, which is only run. Conjugate gradients multiply and divide what depends on
  /// v, and test it for convergence, but their result scales as v does. That of `round(v)` or `v + 1` does not.
  Lenient,
};

/// Of a sum, or of a choice.
Degree mix(const Degree& a, const Degree& b);
Degree mix(const Degrees& degrees);
Degree product(const Degree& a, const Degree& b, Reading reading);
Degree quotient(const Degree& dividend, const Degree& divisor, Reading reading);
Degree degreeOfNumber(double number, Reading reading);
/// Of an instruction with no regions and no callee that is linear in none of its operands.
Degree degreeOfNonlinear(const Inst& inst, const Degrees& operands, Reading reading);

} // namespace talus::autodiff
