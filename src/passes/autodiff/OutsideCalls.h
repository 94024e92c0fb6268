// Calls whose results or effects a rerun must not have a second time: those of C, and of the clock.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

bool isOutsideCall(const Inst& inst, bool isUnused);

/// Emits the call so that a rerun gets the result of the first run, and leaves out a call that is only an effect.
Values guardOutsideCall(Module& module, Builder& builder, const Inst& call, bool isUnused);

} // namespace talus::autodiff
