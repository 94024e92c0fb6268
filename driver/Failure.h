#pragma once

#include "support/Diagnostics.h"

namespace talus::driver {

enum ExitStatus : uint8_t { Success = 0, InputError = 1, UsageError = 2 };

/// Ends the command. What went wrong has been printed already.
struct Failure {
  ExitStatus status = InputError;
};

/// Prints what was collected, and ends the command if that holds an error.
inline void flushOrFail(Diagnostics& diagnostics) {
  diagnostics.flush();
  if (diagnostics.hasErrors()) throw Failure();
}

template <class... Arguments>
[[noreturn]] void fail(Location at, const DiagnosticKind& kind, const Arguments&... arguments) {
  Diagnostics diagnostics;
  diagnostics.error(at, kind, arguments...);
  diagnostics.flush();
  throw Failure();
}

/// Reports that `path` cannot be written, with `lastSystemError` as the cause.
[[noreturn]] void failToWrite(const std::string& path);

/// These read a file, write a file and write to standard output, or else fail with the path and the cause.
std::string readOrFail(const std::string& path);
void writeOrFail(const std::string& path, std::string_view bytes);
void printOrFail(std::string_view text);

} // namespace talus::driver
