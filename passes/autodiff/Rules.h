// Hand-written derivatives.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// `with_rule`: the results of a rule, as a function of `arguments` whose derivative is the closure.
struct RuleUse {
  explicit RuleUse(const Inst& inst)
      : kind(inst.derivativeKind()), closure(inst.operands[0]), values(inst.operandsFrom(1).first(inst.results.size())),
        arguments(inst.operandsFrom(1 + values.size())) {}
  DerivativeKind kind;
  Value* closure;
  ValueSpan values;
  ValueSpan arguments;
};

/// Emits the code of a rule that serves `mode`, and a `with_rule`, in place of a call. Gives the results.
Values expandRule(Differentiator& differentiator, Builder& builder, const Inst& call, const Indices& activeArguments,
                  DerivativeKind mode);

/// Applies the closure of the `with_rule` `use`. A linear one runs as its own JVP, in which a zero tangent stays zero
/// even where its slope is infinite or NaN.
Values applyRule(Builder& builder, const Inst& use, Value* closure, ValueSpan tangents);

/// Applies the transpose of a linear closure, as its VJP at `zeros`.
Values applyTranspose(Builder& builder, Value* closure, ValueSpan zeros, ValueSpan tangents);

/// Whether the results only move, add and scale these parameters, with no branch or opaque call on them.
bool isVisiblyLinear(const Function& function, const Indices& parameters);

} // namespace talus::autodiff
