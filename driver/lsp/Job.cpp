#include "driver/lsp/Job.h"

#include "support/Tool.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace talus::lsp {
namespace {

/// The processes that were killed. No other is waited for, so the number of a job's process is never another's.
std::vector<pid_t>& dying() {
  static std::vector<pid_t> processes;
  return processes;
}

} // namespace

Job::Job(FunctionRef<void(Send)> body) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  Descriptor reading(ends[0]), writing(ends[1]);
  process = fork();
  if (process > 0) pipe = std::move(reading);
  if (process != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Only the server may write to the editor.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  auto send = [&](const driver::TextList& message) {
    writeAll(writing.get(), driver::encodeList({driver::encodeList(message)}));
  };
  _exit(reportingFaults([&] { return body(send), 0; }));
}

Job::~Job() {
  if (process <= 0) return;
  kill(process, SIGKILL);
  dying().push_back(process);
}

std::vector<driver::TextList> Job::receive() {
  char buffer[1 << 16];
  ssize_t count = read(pipe.get(), buffer, sizeof buffer);
  if (count > 0) received.append(buffer, static_cast<size_t>(count));
  if (count == 0 || (count < 0 && errno != EINTR)) pipe = Descriptor();
  std::vector<driver::TextList> messages;
  std::string_view rest = received;
  size_t used = 0;
  while (std::optional<std::string_view> message = driver::takeView(rest)) {
    messages.push_back(driver::decodeList(*message));
    used = received.size() - rest.size();
  }
  received.erase(0, used);
  return messages;
}

void Job::reap() {
  std::erase_if(dying(), [](pid_t each) { return waitpid(each, nullptr, WNOHANG) != 0; });
}

} // namespace talus::lsp
