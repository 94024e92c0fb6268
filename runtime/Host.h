// Calls from a host program, in which a stop must not end the process.
#pragma once

#include "runtime/Abi.h"

namespace talus::runtime {

/// Runs Talus code. It must copy out and then destroy the results, since nothing that it allocates may outlive it.
using HostCall = void (*)(void* frame, Thread* thread, Site site);

/// A library's start symbol, and what came of running it. One static object serves all calls.
struct HostedModule {
  ModuleStart start;
  void* outcome = nullptr;
};

extern "C" {

/// Starts the module if this is the first call, and then runs `call`. Any thread may do so at any time. Gives null,
/// or else the message of a stop, which lasts until this thread's next call; all that the call allocated is then freed.
const char* talus_host_call(HostedModule* module, HostCall call, void* frame);
}

} // namespace talus::runtime
