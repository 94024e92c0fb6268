#include "driver/Outputs.h"

#include "driver/Failure.h"
#include "driver/Stamp.h"
#include "support/Files.h"

#include <fcntl.h>
#include <sys/stat.h>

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

/// All that importers can take from a module file. Empty if the bytes are not one.
std::vector<Fact> factsIn(std::string bytes) {
  Diagnostics ignored;
  std::unique_ptr<ModuleFile> file = ModuleFile::fromBytes(std::move(bytes), "", ignored);
  std::unique_ptr<Module> module = file ? file->readWhole() : nullptr;
  if (!module) return {};
  std::vector<Fact> facts{Fact::in(*file, "")};
  for (const Function* function : module->functions())
    if (!function->isDeclaration()) facts.push_back(Fact::in(*file, function->name));
  return facts;
}

} // namespace

void checkNotOverwritten(const std::string& output, const std::string& input) {
  if (isFile(output) && realPath(output) == realPath(input)) fail({}, OutputIsInput, output, input);
}

void checkOutputPath(const std::string& output, const ImportGraph& graph) {
  for (const Unit& unit : graph) checkNotOverwritten(output, unit.path);
}

void writeModuleFile(const std::string& path, const std::string& bytes, const Options& options) {
  struct stat old{};
  bool isEquivalent =
      options.restat && stat(path.c_str(), &old) == 0 && factsIn(readFile(path).value_or("")) == factsIn(bytes);
  writeOrFail(path, bytes);
  timespec times[] = {old.st_atim, old.st_mtim};
  if (isEquivalent) utimensat(AT_FDCWD, path.c_str(), times, 0);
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
