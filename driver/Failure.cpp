#include "driver/Failure.h"

#include "support/Files.h"

#include <unistd.h>

namespace talus::driver {

TALUS_DIAGNOSTIC(CannotReadInput, "cannot read '{}': {}");
TALUS_DIAGNOSTIC(CannotWriteOutput, "cannot write '{}': {}");

void failToWrite(const std::string& path) { fail({}, CannotWriteOutput, path, lastSystemError()); }

std::string readOrFail(const std::string& path) {
  std::optional<std::string> bytes = readFile(path);
  if (!bytes) fail({}, CannotReadInput, path, lastSystemError());
  return std::move(*bytes);
}

void writeOrFail(const std::string& path, std::string_view bytes) {
  if (!writeFile(path, bytes)) failToWrite(path);
}

void printOrFail(std::string_view text) {
  if (writeAll(STDOUT_FILENO, text)) return;
  // A reader such as `head` that has seen enough needs no message.
  if (errno == EPIPE) throw Failure();
  failToWrite("standard output");
}

} // namespace talus::driver
