// Guards calls of C, so that code which runs a second time (see Reruns.h) gets the same results and repeats no effect.
//
//                                if no journal is open:          %r = apply %drand48
//   %r = apply %drand48    =>    else if it holds this call:     %r = what it recorded
//                                else:                           %r = apply %drand48, and record %r
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

/// Whether it needs a guard. `isUnused` tells that nothing uses its result.
bool isOutsideCall(const Inst& inst, bool isUnused);

/// Emits the call so that a rerun gets the result of the first run, and leaves out a call that is only an effect.
Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused);

} // namespace talus::autodiff
