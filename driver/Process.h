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

  /// False once every writer has closed the pipe and all has been read. It is false from the start if no pipe could be
  /// made, and `lastSystemError` then gives the cause.
  bool isOpen() const { return static_cast<bool>(reading); }
  int writingEnd() const { return writing.get(); }
  /// Call it once the other process has its own copy of the writing end, or the reading will never finish.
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
/// Becomes `program`, which gets `arguments` as its `argv`. It returns only if that fails.
void replaceThisProcess(const std::string& program, TextList arguments);

struct Ending {
  bool succeeded;
  /// The description of the signal that killed the process. Empty if it exited.
  std::string signal;
};

/// Waits for a child process to end.
Ending waitFor(pid_t process);

} // namespace talus::driver
