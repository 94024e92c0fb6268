// The checks of what a caller knows of a function. Each throws a `Fault`.
#pragma once

#include "ir/Module.h"
#include "ir/verify/TypeChecker.h"

namespace talus::verify {

void checkHeader(const Function& function, const Module& module, TypeChecker& types);
void requireListed(const Function* function, const Module& module);
/// The bound on indices of the source's parameters. Flattening drops those that have no leaves.
size_t sourceParameterBound(const Function& function);

} // namespace talus::verify
