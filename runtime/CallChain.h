// What a stop does in a program that has code compiled with `-g`: it lists the user's calls, and halts a debugger.
#pragma once

#include <atomic>
#include <string>

namespace talus::runtime {

struct StopTracer {
  /// The user's functions on this thread's stack, innermost first. Each line starts with a line break.
  std::string (*describeCalls)();
  /// Does nothing unless a debugger is attached.
  void (*haltDebugger)();
};

/// Null until `talus_trace_stops` has run, so that no other program links the reader of debug information.
inline std::atomic<const StopTracer*> stopTracer = nullptr;

/// The start of a module with debug information calls this.
extern "C" void talus_trace_stops();
inline constexpr const char* traceStopsSymbol = "talus_trace_stops";

} // namespace talus::runtime
