#include "runtime/CallChain.h"

#include <backtrace.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

namespace talus::runtime {
namespace {

/// A recursion may be millions of calls deep, and unwinding them all would take seconds.
constexpr size_t mostFramesRead = 20'000, mostLines = 40;

std::mutex mutex;

class Chain {
public:
  Chain() {
    char* current = getcwd(nullptr, 0);
    if (current) folder = std::string(current) + "/";
    std::free(current);
  }

  /// Gives whether to go on. The library's code and that of C have no line in a Talus source.
  bool add(std::string_view file, int line, std::string_view function) {
    if (line > 0 && (file.ends_with(".talus") || file.ends_with(".til")) && !isEntryFromC(function)) {
      if (!folder.empty() && file.starts_with(folder)) file.remove_prefix(folder.size());
      std::string text = "\n  in " + nameOf(function) + ", at " + std::string(file) + ":" + std::to_string(line);
      if (lines.empty() || lines.back().text != text) lines.push_back({text});
      ++lines.back().count;
    }
    isCut = ++framesRead == mostFramesRead || lines.size() == mostLines;
    return !isCut;
  }

  std::string str() const {
    std::string all;
    for (const auto& [text, count] : lines) all += text + (count > 1 ? " (" + std::to_string(count) + " times)" : "");
    return isCut ? all + "\n  and more" : all;
  }

private:
  static bool isClosure(std::string_view function) {
    return function.empty() || function == "closure" || function.starts_with("closure.");
  }

  /// The compiler makes these, in the module `NAME.host`.
  static bool isEntryFromC(std::string_view function) { return function.find(".host.") != std::string_view::npos; }

  static std::string nameOf(std::string_view function) {
    if (isClosure(function)) return "a closure";
    return function.find(".$initialize") == std::string_view::npos ? std::string(function) : "the top level";
  }

  struct Line {
    std::string text;
    size_t count = 0;
  };

  std::string folder;
  std::vector<Line> lines;
  size_t framesRead = 0;
  bool isCut = false;
};

std::string describeCalls() {
  std::lock_guard lock(mutex);
  // Without debug information, as after `strip`, the chain is just empty.
  auto ignoreError = [](void*, const char*, int) {};
  static backtrace_state* state = backtrace_create_state(nullptr, /*threaded=*/0, ignoreError, nullptr);
  auto addFrame = [](void* chain, uintptr_t, const char* file, int line, const char* function) -> int {
    return !static_cast<Chain*>(chain)->add(file ? file : "", line, function ? function : "?");
  };
  Chain chain;
  if (state) backtrace_full(state, 0, addFrame, ignoreError, &chain);
  return chain.str();
}

/// A debugger halts at SIGTRAP, even at one that the program ignores.
void haltDebugger() {
  std::lock_guard lock(mutex);
  struct sigaction ignoring{}, oldAction{};
  ignoring.sa_handler = SIG_IGN;
  sigset_t trap, oldMask;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  sigaction(SIGTRAP, &ignoring, &oldAction);
  pthread_sigmask(SIG_UNBLOCK, &trap, &oldMask);
  raise(SIGTRAP);
  pthread_sigmask(SIG_SETMASK, &oldMask, nullptr);
  sigaction(SIGTRAP, &oldAction, nullptr);
}

constexpr StopTracer tracer{describeCalls, haltDebugger};

} // namespace

void talus_trace_stops() { stopTracer = &tracer; }

} // namespace talus::runtime
