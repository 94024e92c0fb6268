// The operators `taped_apply` and `taped_vjp`: the two sweeps of a `vjp`, with a tape between them that is a value.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

inline bool isTaped(const Inst& inst) { return inst.op == Op::TapedApply || inst.op == Op::TapedVjp; }

/// Sets `transient` where only `taped_vjp`s in the same function use a tape.
void markTransientTapes(Function& function);

/// Whether the callee's sweeps can be made, and a tape between them saves work. Both operators get the same answer.
bool keepsTape(Differentiator& differentiator, const Inst& taped, const Selection& selection);

/// Makes (arguments) -> (results, kept tape) and (kept tape, borrowed arrays, seeds, accumulators) -> adjoints.
SplitVjp buildKeptVjp(Differentiator& differentiator, const std::string& name, Function& original,
                      const Selection& selection);

/// Where `keepsTape` holds.
Values lowerTapedApply(Differentiator& differentiator, Builder& builder, const Inst& inst, const Selection& selection);
Values lowerTapedVjp(Differentiator& differentiator, Builder& builder, const Inst& inst, const Selection& selection);

/// Emits either operator in a form that can be differentiated: an `apply` and an empty tape, or a `vjp` as a rerun.
Values emitWithoutTape(Differentiator& differentiator, Builder& builder, const Inst& taped);

/// Emits code that runs the callee of a `taped_vjp` again, as a rerun of its recording.
Values rerunFor(Differentiator& differentiator, Builder& builder, const Inst& tapedVjp, FunctionRef<Values()> emit);

} // namespace talus::autodiff
