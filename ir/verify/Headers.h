// The checks of what a caller knows of a function. Each throws a `Fault`.
#pragma once

#include "ir/Module.h"
#include "ir/verify/TypeChecker.h"

namespace talus::verify {

void checkHeader(const Function& function, const Module& module, TypeChecker& types);
void requireListed(const Function* function, const Module& module);
/// How many parameters the function's source may have had. Once it is flattened there is no telling, since those
/// with no leaves have gone.
size_t sourceParameterBound(const Function& function);

} // namespace talus::verify
