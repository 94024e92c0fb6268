// Calls from a host program, in which a stop must not end the process.
#pragma once

#include "runtime/Abi.h"

namespace talus::runtime {

/// A library's start symbol, and what came of running it. One static object serves all calls.
struct HostedModule {
  ModuleStart start;
  void* outcome = nullptr;
};

/// Takes what `print` writes, on any thread. Gives false if it could not.
using Printer = bool (*)(const char* text, int64_t count);
/// Null unless a host has attached one.
Printer hostPrinter();

using InterruptPoll = void (*)(int signal, const void* instruction, bool isCaller);
/// Python calls this once for each library. It gives `pollInterrupt`.
extern "C" InterruptPoll talus_host_attach(Printer printer);

} // namespace talus::runtime
