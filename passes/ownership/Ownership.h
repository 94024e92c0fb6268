// The steps of the `ownership` pass that come before it places copies and destroys.
#pragma once

#include "ir/Module.h"
#include "support/FunctionRef.h"

namespace talus::ownership {

/// Rearranges a function so that fewer arrays are needed after their update. A `select` whose type passes the
/// test becomes an `if`.
void prepareForMoves(Function& function, FunctionRef<bool(Type)> isChosenByIf);

/// Turns an `extract` of an inner array into a `take`, where that part of the base is about to be dropped.
void takeReplacedParts(Function& function);

/// Makes a parameter `owned` where that saves a copy, if all the function's callers are in sight.
void inferOwnedParameters(Module& module);

} // namespace talus::ownership
