#pragma once

#include "support/FunctionRef.h"

namespace talus {

/// Runs the body of a tool's `main` on a large stack, and gives its exit status. An `InternalError`, a lack of memory
/// or a crash is reported under the tool's name, with status 1.
int runTool(const char* name, FunctionRef<int()> body);

/// Calls `body`, and reports what it throws as `runTool` does.
int reportingFaults(FunctionRef<int()> body);

} // namespace talus
