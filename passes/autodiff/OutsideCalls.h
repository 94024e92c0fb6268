// Calls of C, whose results or effects a rerun must not have a second time.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

/// Whether it needs a guard. `isUnused` tells that nothing uses its result.
bool isOutsideCall(const Inst& inst, bool isUnused);

/// Emits the call so that a rerun gets the result of the first run, and leaves out a call that is only an effect.
Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused);

} // namespace talus::autodiff
