#include "driver/Workers.h"

#include "driver/Failure.h"
#include "support/Tool.h"

#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(CompilationInterrupted, "the compilation of '{}' could not finish: {}");

[[noreturn]] void runWorker(int pipe, int output, FunctionRef<void(Workers::Send)> body) {
  // If the build is killed, its workers die with it.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output, STDERR_FILENO);
  // The outer encoding puts the message's length first, so that the reader knows when all of it has come.
  auto send = [&](const TextList& message) { writeAll(pipe, encodeList({encodeList(message)})); };
  _exit(reportingFaults([&]() -> int {
    try {
      body(send);
      return Success;
    } catch (const Failure& failure) {
      return failure.status;
    }
  }));
}

} // namespace

Workers::~Workers() {
  for (const Worker& worker : workers) {
    kill(worker.process, SIGKILL);
    waitFor(worker.process);
  }
}

void Workers::start(size_t job, const std::string& name, FunctionRef<void(Send)> body) {
  Capture messages;
  Capture output;
  pid_t process = messages.isOpen() && output.isOpen() ? fork() : -1;
  if (process < 0) fail({}, CompilationInterrupted, name, lastSystemError());
  if (process == 0) runWorker(messages.writingEnd(), output.writingEnd(), body);
  messages.closeWritingEnd();
  output.closeWritingEnd();
  workers.push_back({job, name, process, std::move(messages), std::move(output)});
}

Workers::Event Workers::finish(size_t index) {
  Worker worker = std::move(workers[index]);
  workers.erase(workers.begin() + static_cast<ptrdiff_t>(index));
  Ending ending = waitFor(worker.process);
  if (!ending.signal.empty()) fail({}, CompilationInterrupted, worker.name, ending.signal);
  return {worker.job, {}, ending.succeeded, std::move(worker.output.bytes)};
}

Workers::Event Workers::next() {
  while (true) {
    std::vector<Capture*> captures;
    for (size_t index = 0; index < workers.size(); ++index) {
      Worker& worker = workers[index];
      std::string_view rest = worker.messages.bytes;
      if (std::optional<std::string_view> message = takeView(rest)) {
        Event event{worker.job, decodeList(*message)};
        worker.messages.bytes = std::string(rest);
        return event;
      }
      if (!worker.messages.isOpen() && !worker.output.isOpen()) return finish(index);
      captures.insert(captures.end(), {&worker.messages, &worker.output});
    }
    Capture::readFromAny(captures);
  }
}

} // namespace talus::driver
