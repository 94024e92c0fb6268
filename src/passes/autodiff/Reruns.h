#pragma once

#include "ir/Function.h"

namespace talus::autodiff {

/// A call that the function reaches whose result could differ in a second run, as that of `drand48` would; or null.
const Inst* unrepeatableCall(const Function& function);

} // namespace talus::autodiff
