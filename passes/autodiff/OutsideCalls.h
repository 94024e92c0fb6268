// Guards calls of C, so that code which runs a second time (see Reruns.h) gets the same results and repeats no effect.
//
//                                if no journal is open:          %r = apply %drand48
//   %r = apply %drand48    =>    else if this is a rerun:        %r = what the first run recorded
//                                else:                           %r = apply %drand48, and record %r
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

/// Whether it is a C function that may have a state. Those of libm are taken to depend on their arguments alone.
bool isOutsideFunction(const Function& function);
/// Whether it needs a guard.
bool isOutsideCall(const Inst& inst);

/// Emits the call so that a rerun gets the result of the first run, and repeats no effect. `isUnused` tells that
/// nothing uses its result.
Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused);

} // namespace talus::autodiff
