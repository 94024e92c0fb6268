// One run may call a function where the next runs its hand-written rule, and the two need not make the same calls of C.
// So the runtime's journal is told where each begins and ends, and counts either as one step:
//
//   func @f(%x) {                  func @f(%x) {
//     %y = apply %solver, %x         apply %talus_begin_rule
//     return %y              =>      %y = apply %solver, %x
//   }                                apply %talus_end_rule
//                                    return %y
//                                  }
//
// The rule's code is marked in the same way, and so is each call of a function whose body is elsewhere.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Marks the functions that have rules, if they or their rules may reach C, a file or the clock. Gives whether any was.
bool markRules(Module& module);

/// `emit` applies the closure of the `with_rule` `use`. This marks that code, if the closure may reach any of those.
Values inRuleClosure(Differentiator& differentiator, Builder& builder, const Inst& use, FunctionRef<Values()> emit);

} // namespace talus::autodiff
