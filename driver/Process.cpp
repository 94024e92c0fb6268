#include "driver/Process.h"

#include "support/Format.h"

#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace talus::driver {
namespace {

/// Gives `errno`, or 0.
int spawn(const TextList& command, Capture& output, Capture& messages, pid_t& process) {
  if (!output.isOpen() || !messages.isOpen()) return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.writingEnd(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages.writingEnd(), STDERR_FILENO);
  int error = posix_spawnp(&process, command[0].c_str(), &actions, nullptr, argumentPointers(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  output.closeWritingEnd();
  messages.closeWritingEnd();
  return error;
}

} // namespace

Capture::Capture() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
}

void Capture::readFromAny(std::span<Capture* const> captures) {
  // `poll` passes over a closed one, whose number is negative.
  std::vector<pollfd> pipes;
  for (const Capture* capture : captures) pipes.push_back({capture->reading.get(), POLLIN, 0});
  if (poll(pipes.data(), pipes.size(), -1) < 0) return;
  for (size_t i = 0; i < pipes.size(); ++i) {
    if (!pipes[i].revents) continue;
    char buffer[1 << 16];
    ssize_t count = read(pipes[i].fd, buffer, sizeof buffer);
    if (count > 0) captures[i]->bytes.append(buffer, static_cast<size_t>(count));
    if (count == 0) captures[i]->reading = Descriptor();
  }
}

ProcessResult runProcess(const TextList& command) {
  Capture output;
  Capture messages;
  pid_t process = 0;
  if (int error = spawn(command, output, messages, process))
    return {false, "", format("cannot run '{}': {}\n", command[0], std::strerror(error))};
  Capture* const both[] = {&output, &messages};
  while (output.isOpen() || messages.isOpen()) Capture::readFromAny(both);
  int status = waitFor(process);
  if (WIFSIGNALED(status)) messages.bytes += format("'{}' was stopped: {}\n", command[0], strsignal(WTERMSIG(status)));
  return {status == 0, std::move(output.bytes), std::move(messages.bytes)};
}

std::vector<char*> argumentPointers(const TextList& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

int waitFor(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

} // namespace talus::driver
