// The commands that take any number of sources and folders. Each gives its exit status, or throws a `Failure`.
#pragma once

#include "driver/Cache.h"
#include "driver/ImportGraph.h"
#include "driver/TextList.h"

#include <functional>

namespace talus::driver {

int formatFiles(const Options& options);
int runTests(const Options& options);

/// Takes the program's `argv`. Native code replaces this process; the interpreter gives the exit status.
using Program = std::function<int(TextList)>;
/// Builds a program as `talus run` does, in Commands.cpp.
Program buildProgram(const ImportGraph& graph, const Options& options, Cache& cache);

} // namespace talus::driver
