#pragma once

#include "driver/TextList.h"
#include "support/Files.h"
#include "support/FunctionRef.h"

#include <sys/types.h>

namespace talus::lsp {

/// A forked process, which the server can wait for together with its input, and can give up at any time.
class Job {
public:
  using Send = FunctionRef<void(const driver::TextList& message)>;

  /// If no process can be started, the job has ended at once.
  explicit Job(FunctionRef<void(Send)> body);
  /// Kills the process. It does not wait, since a large process takes a while to end.
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// To poll; -1 once the job has ended.
  int descriptor() const { return pipe.get(); }
  /// Reads what has come, and gives the messages that are whole.
  std::vector<driver::TextList> receive();

  /// Clears away the processes that have ended.
  static void reap();

private:
  pid_t process = -1;
  Descriptor pipe;
  std::string received;
};

} // namespace talus::lsp
