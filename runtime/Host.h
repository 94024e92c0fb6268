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

/// Takes the outputs of one call from the frame, and gives whether it has put the inputs of another there.
using Advance = bool (*)(void* context);
/// As `talus_host_call`, for a batch of calls, which then enters Talus only once.
extern "C" const char* talus_host_repeat(HostedModule* module, HostCall call, void* frame, Advance advance,
                                         void* context);

using InterruptPoll = void (*)(int signal, const void* instruction, bool isCaller);
/// Python calls this for each library, with the bounds of its generated code. It gives `pollInterrupt`.
extern "C" InterruptPoll talus_host_attach(Printer printer, const void* code, const void* codeEnd);

} // namespace talus::runtime
