#pragma once

#include "driver/Process.h"
#include "support/FunctionRef.h"

namespace talus::driver {

/// Runs jobs in forked processes. Threads would not do, since types and locations are interned without locks.
class Workers {
public:
  using Send = FunctionRef<void(const TextList& message)>;

  struct Event {
    size_t job;
    /// Empty if the job has ended.
    TextList message;
    /// Of a job that has ended: whether it succeeded, and what it wrote to standard error.
    bool succeeded = false;
    std::string output;
  };

  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Runs `body` in a new process, so its changes to memory are lost, and it must send its results as messages. It
  /// fails by throwing a `Failure`.
  void start(size_t job, const std::string& name, FunctionRef<void(Send)> body);
  size_t running() const { return workers.size(); }
  /// Waits for a message or for the end of a job. Some job must be running.
  Event next();

private:
  struct Worker {
    size_t job;
    std::string name;
    pid_t process;
    Capture messages;
    Capture output;
  };

  Event finish(size_t index);

  std::vector<Worker> workers;
};

} // namespace talus::driver
