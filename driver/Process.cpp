#include "driver/Process.h"

#include "support/Format.h"

#include <llvm/Support/Program.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace talus::driver {
namespace {

/// LLVM redirects a program's output only to a path, so the pipe is given by its name under /proc.
std::string pathOf(const Capture& capture) { return format("/proc/self/fd/{}", capture.writingEnd()); }

ProcessResult cannotRun(const std::string& program, const std::string& cause) {
  return {false, "", format("cannot run '{}': {}\n", program, cause)};
}

} // namespace

Capture::Capture() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
}

void Capture::readFromAny(std::span<Capture* const> captures) {
  // A closed capture has the descriptor -1, which `poll` ignores.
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
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(command[0]);
  if (!program) return cannotRun(command[0], program.getError().message());
  Capture output;
  Capture messages;
  if (!output.isOpen() || !messages.isOpen()) return cannotRun(command[0], lastSystemError());
  // A linker writes megabytes, and would wait for this process at each 64 KiB.
  fcntl(output.writingEnd(), F_SETPIPE_SZ, 1 << 20);
  std::string cause;
  llvm::sys::ProcessInfo process =
      llvm::sys::ExecuteNoWait(*program, std::vector<llvm::StringRef>(command.begin(), command.end()), std::nullopt,
                               {std::nullopt, pathOf(output), pathOf(messages)}, /*MemoryLimit=*/0, &cause);
  if (process.Pid == llvm::sys::ProcessInfo::InvalidPid) return cannotRun(command[0], cause);
  output.closeWritingEnd();
  messages.closeWritingEnd();

  Capture* const both[] = {&output, &messages};
  while (output.isOpen() || messages.isOpen()) Capture::readFromAny(both);
  Ending ending = waitFor(process.Pid);
  if (!ending.signal.empty()) messages.bytes += format("'{}' was stopped: {}\n", command[0], ending.signal);
  return {ending.succeeded, std::move(output.bytes), std::move(messages.bytes)};
}

void replaceThisProcess(const std::string& program, TextList arguments) {
  std::vector<char*> pointers;
  for (std::string& word : arguments) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
}

Ending waitFor(pid_t process) {
  constexpr int killedBySignal = -2;
  llvm::sys::ProcessInfo child;
  child.Pid = process;
  std::string cause;
  int status = llvm::sys::Wait(child, /*SecondsToWait=*/std::nullopt, &cause).ReturnCode;
  return {status == 0, status == killedBySignal ? cause : ""};
}

} // namespace talus::driver
