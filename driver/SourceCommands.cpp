#include "driver/SourceCommands.h"

#include "driver/Failure.h"
#include "driver/Process.h"
#include "driver/Project.h"
#include "format/Format.h"
#include "frontend/Testing.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace talus::driver {
namespace {

namespace fs = std::filesystem;

TALUS_DIAGNOSTIC(CannotListFolder, "cannot read the folder '{}': {}");
TALUS_DIAGNOSTIC(CannotReadStandardInput, "cannot read standard input: {}");
TALUS_DIAGNOSTIC(NotFormatted, "the layout differs from here on; 'talus format' corrects it");
TALUS_DIAGNOSTIC(NoTests, "there is no function marked '@Test'{} in {}");

/// Adds the `.talus` files in a folder and below it. Hidden names and links to folders are passed over.
void addSourcesIn(const std::string& folder, TextList& sources) {
  TextList names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    names.push_back(entry->path().filename());
  if (error) fail({}, CannotListFolder, folder, error.message());
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (name.starts_with('.')) continue;
    std::string path = folder == "." ? name : joinPath(folder, name);
    // What cannot be examined may be a folder, and the attempt to list it names the cause.
    if (fs::file_status status = fs::symlink_status(path, error); fs::is_directory(status) || !fs::status_known(status))
      addSourcesIn(path, sources);
    else if (name.ends_with(".talus") && isFile(path))
      sources.push_back(path);
  }
}

/// Goes on after a `Failure`. Gives their number.
size_t countFailures(const TextList& paths, const auto& action) {
  size_t count = 0;
  for (const std::string& path : paths) {
    try {
      action(path);
    } catch (const Failure&) {
      ++count;
    }
  }
  return count;
}

TextList sourcesOf(const TextList& inputs) {
  TextList all;
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::is_directory(input, ignored))
      addSourcesIn(input, all);
    else
      all.push_back(input);
  }
  return all;
}

Location firstDifference(const std::string& path, std::string_view text, std::string_view other) {
  std::string_view same(text.begin(), std::ranges::mismatch(text, other).in1);
  return Location::at(path, std::ranges::count(same, '\n') + 1, same.size() - same.rfind('\n'));
}

/// Replaces the file that a link leads to, and keeps its permissions.
void rewrite(const std::string& path, std::string_view text) {
  struct stat old{};
  std::string target = realPath(path);
  if (stat(target.c_str(), &old) != 0 || access(target.c_str(), W_OK) != 0 || !writeFile(target, text) ||
      chmod(target.c_str(), old.st_mode) != 0)
    failToWrite(path);
}

std::string readStandardInput() {
  std::optional<std::string> text = readAll(STDIN_FILENO);
  if (!text) fail({}, CannotReadStandardInput, lastSystemError());
  return *text;
}

void formatFile(const std::string& path, const Options& options) {
  bool isPiped = path == "-" || isStream(path);
  std::string name = path == "-" ? "<stdin>" : path;
  std::string text = path == "-" ? readStandardInput() : readOrFail(path);
  Diagnostics diagnostics;
  std::optional<std::string> result = formatSource(name, text, diagnostics);
  if (result && options.checkOnly && *result != text) {
    diagnostics.addSource(name, text);
    diagnostics.error(firstDifference(name, text, *result), NotFormatted);
  }
  flushOrFail(diagnostics);
  if (options.checkOnly) return;
  if (isPiped)
    printOrFail(*result);
  else if (*result != text)
    rewrite(path, *result);
}

/// Each file is one program, which runs once for each test. So no test can harm another, even by a crash in C.
class TestRun {
public:
  explicit TestRun(const Options& options) : options(options) {}

  void runFile(const std::string& path) {
    frontend::Tests tests = frontend::scanTests({path, readOrFail(path)});
    if (!tests.areMentioned) return;
    TextList chosen;
    for (const std::string& name : tests.names)
      if (qualified(path, name).find(options.testFilter) != std::string::npos) chosen.push_back(name);
    if (chosen.empty() && !options.testFilter.empty()) return;

    Options own = options;
    own.inputs = {path};
    Diagnostics diagnostics;
    applyProject(own, diagnostics);
    flushOrFail(diagnostics);
    ImportGraph graph = findImports(own);
    graph.back().sources.push_back(frontend::testRunner(tests));
    Cache cache(own.cacheFolder);
    Program program = buildProgram(graph, own, cache);
    for (const std::string& name : chosen) {
      Ending ending = runAlone(program, {graph.back().name, name});
      ++(ending.succeeded ? passed : failed);
      printOrFail(format("{}  {}{}\n", ending.succeeded ? "passed" : "FAILED", qualified(path, name),
                         ending.signal.empty() ? "" : ": " + ending.signal));
    }
  }

  size_t passed = 0, failed = 0;

private:
  static std::string qualified(const std::string& path, const std::string& name) {
    return format("{}.{}", stemOf(path), name);
  }

  static Ending runAlone(const Program& program, const TextList& arguments) {
    pid_t child = fork();
    if (child < 0) return {false, "cannot start: " + lastSystemError()};
    if (child > 0) return waitFor(child);
    setenv("TALUS_IN_TEST", "1", 1);
    int status = reportingFaults([&]() -> int {
      try {
        return program(arguments);
      } catch (const Failure& failure) {
        return failure.status;
      }
    });
    std::fflush(stdout);
    _exit(status);
  }

  const Options& options;
};

} // namespace

int runTests(const Options& options) {
  TextList inputs = options.inputs.empty() ? TextList{"."} : options.inputs;
  TestRun run(options);
  size_t faulty = countFailures(sourcesOf(inputs), [&](const std::string& path) { run.runFile(path); });
  if (run.passed + run.failed + faulty == 0)
    fail({}, NoTests, options.testFilter.empty() ? "" : format(" whose name holds '{}'", options.testFilter),
         inputs.size() == 1 ? format("'{}'", inputs[0]) : "these paths");
  printOrFail(format("{} passed, {} failed{}\n", run.passed, run.failed,
                     faulty ? format(", {} {} not built", faulty, faulty == 1 ? "file" : "files") : ""));
  return run.failed + faulty == 0 ? Success : InputError;
}

int formatFiles(const Options& options) {
  auto action = [&](const std::string& path) { formatFile(path, options); };
  return countFailures(sourcesOf(options.inputs), action) == 0 ? Success : InputError;
}

} // namespace talus::driver
