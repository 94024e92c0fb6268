#include "driver/Outputs.h"

#include "driver/Failure.h"
#include "support/Files.h"

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(OutputIsInput, "writing '{}' would destroy the input '{}'; name another output with '-o'");

std::string escapeForMake(std::string_view path) {
  std::string text;
  for (char letter : path) {
    if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

} // namespace

void checkNotOverwritten(const std::string& output, const std::string& input) {
  if (isFile(output) && realPath(output) == realPath(input)) fail({}, OutputIsInput, output, input);
}

void checkOutputPath(const std::string& output, const ImportGraph& graph) {
  for (const Unit& unit : graph) checkNotOverwritten(output, unit.path);
}

void writeIfChanged(const std::string& path, const std::string& bytes) {
  if (readFile(path) != bytes) writeOrFail(path, bytes);
}

void writeDepfile(const Options& options, const std::string& target, const ImportGraph& graph) {
  if (options.depfile.empty()) return;
  std::string rule = escapeForMake(target) + ":";
  // An empty rule for each import lets Make go on when one is removed.
  std::string emptyRules;
  for (auto unit = graph.rbegin(); unit != graph.rend(); ++unit) {
    rule += " \\\n  " + escapeForMake(unit->path);
    if (options.command == Command::Build && unit->isPrebuilt() && !unit->isLibrary)
      rule += " \\\n  " + escapeForMake(objectBeside(unit->path));
    if (unit != graph.rbegin()) emptyRules += escapeForMake(unit->path) + ":\n";
  }
  writeOrFail(options.depfile, rule + "\n" + emptyRules);
}

} // namespace talus::driver
