// Calls from a host program, in which a stop must not end the process.
#pragma once

#include "runtime/Abi.h"

namespace talus::runtime {

/// A library's start symbol, and what came of running it. One static object serves all calls.
struct HostedModule {
  ModuleStart start;
  void* outcome = nullptr;
};

} // namespace talus::runtime
