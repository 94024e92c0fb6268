#pragma once

#include "ir/verify/InstRules.h"

namespace talus::verify {

/// The part of `checkInst` for the instructions that make, call or differentiate functions.
class FunctionInstRules : Signature {
public:
  FunctionInstRules(const Inst& inst, const Declarations& declarations) : Signature(inst), declarations(declarations) {}

  void functionRef() const;
  void requirementRef() const;
  void closure() const;
  void apply() const;
  void map() const;
  void jvp() const;
  void taylorSeries() const;
  void vjp() const;
  void trace() const;
  void tapedApply() const;
  void tapedVjp() const;
  void canDifferentiate() const;
  void withRule() const;
  void witnessFunction() const;
  void bundle() const;
  void bundleExtract() const;

private:
  Type callee() const;
  /// The callee and its parameters.
  Types callOperands() const;
  Types differentiatedParameters() const;
  const Function& namedFunction() const;

  const Declarations& declarations;
};

} // namespace talus::verify
