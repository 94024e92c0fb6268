// Other processes, and what they write.
#pragma once

#include "driver/TextList.h"
#include "support/Files.h"

#include <span>
#include <sys/types.h>

namespace talus::driver {

/// Collects what another process writes. Unlike a file, a pipe needs no room on a disk and has no limit on its size.
class Capture {
public:
  Capture();

  /// False once every writer has gone. Also if no pipe could be made, and `lastSystemError` then gives the cause.
  bool isOpen() const { return static_cast<bool>(reading); }
  int writingEnd() const { return writing.get(); }
  /// Call it once the other process has its own copy.
  void closeWritingEnd() { writing = Descriptor(); }

  /// Waits until one of them has more bytes, or closes. Some must be open.
  static void readFromAny(std::span<Capture* const> captures);

  std::string bytes;

private:
  Descriptor reading;
  Descriptor writing;
};

struct ProcessResult {
  bool succeeded;
  std::string output;
  /// Its standard error, and the cause if it could not start or was killed.
  std::string messages;
};

/// Runs a program, sought on the `PATH`, to its end.
ProcessResult runProcess(const TextList& command);
/// The pointers that `exec` takes, which live as long as `command`.
std::vector<char*> argumentPointers(const TextList& command);
/// Gives the status as `waitpid` does.
int waitFor(pid_t process);

} // namespace talus::driver
