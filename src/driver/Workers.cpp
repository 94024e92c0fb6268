#include "driver/Workers.h"

#include "driver/Failure.h"
#include "support/Tool.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(CompilationInterrupted, "the compilation of '{}' could not finish: {}");

[[noreturn]] void runWorker(int pipe, int output, FunctionRef<void(Workers::Send)> body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output, STDERR_FILENO);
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

Descriptor captureFile() { return Descriptor(memfd_create("talus-output", MFD_CLOEXEC)); }

std::string captured(const Descriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return readAll(file.get()).value_or("");
}

int waitFor(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

} // namespace

Workers::~Workers() {
  for (const Worker& worker : workers) {
    kill(worker.process, SIGKILL);
    waitFor(worker.process);
  }
}

void Workers::start(size_t job, const std::string& name, FunctionRef<void(Send)> body) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail({}, CompilationInterrupted, name, lastSystemError());
  Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  Descriptor output = captureFile();
  pid_t process = fork();
  if (process < 0) fail({}, CompilationInterrupted, name, lastSystemError());
  if (process == 0) runWorker(writing.get(), output.get(), body);
  workers.push_back({job, name, process, std::move(reading), std::move(output), {}});
}

Workers::Event Workers::finish(size_t index) {
  Worker worker = std::move(workers[index]);
  workers.erase(workers.begin() + static_cast<ptrdiff_t>(index));
  int status = waitFor(worker.process);
  if (WIFSIGNALED(status)) fail({}, CompilationInterrupted, worker.name, strsignal(WTERMSIG(status)));
  return {worker.job, {}, status == 0, captured(worker.output)};
}

Workers::Event Workers::next() {
  while (true) {
    std::vector<pollfd> pipes;
    for (Worker& worker : workers) {
      std::string_view rest = worker.received;
      if (std::optional<std::string> message = takeText(rest)) {
        worker.received = std::string(rest);
        return {worker.job, decodeList(*message)};
      }
      pipes.push_back({worker.pipe.get(), POLLIN, 0});
    }
    if (poll(pipes.data(), pipes.size(), -1) < 0) continue;
    for (size_t i = 0; i < pipes.size(); ++i) {
      if (!pipes[i].revents) continue;
      char buffer[4096];
      ssize_t count = read(pipes[i].fd, buffer, sizeof buffer);
      if (count == 0) return finish(i);
      if (count > 0) workers[i].received.append(buffer, static_cast<size_t>(count));
    }
  }
}

std::vector<char*> argumentPointers(const TextList& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

ProcessResult runProcess(const TextList& command) {
  Descriptor output = captureFile();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream : {STDOUT_FILENO, STDERR_FILENO}) posix_spawn_file_actions_adddup2(&actions, output.get(), stream);
  pid_t process = 0;
  int error = posix_spawnp(&process, command[0].c_str(), &actions, nullptr, argumentPointers(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {false, format("cannot run '{}': {}\n", command[0], std::strerror(error))};
  bool succeeded = waitFor(process) == 0;
  return {succeeded, captured(output)};
}

unsigned availableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0)
    return static_cast<unsigned>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  return static_cast<unsigned>(CPU_COUNT(&cores));
}

} // namespace talus::driver
