#include "driver/Outputs.h"

#include "driver/Failure.h"
#include "support/Files.h"

#include <cstdio>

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

Outputs::Draft::Draft(const std::string& destination)
    : destination(destination), path(temporaryPathIn(folderOf(destination))), remover(path) {}

std::string Outputs::add(const std::string& path, std::string_view bytes, bool executable) {
  if (std::string existing = realPath(path); !existing.empty())
    for (const std::string& input : inputs)
      if (isFile(input) && realPath(input) == existing) fail({}, OutputIsInput, path, input);
  std::string place = isStream(path) ? path : drafts.emplace_back(path).path;
  if (!makeFolders(folderOf(path)) || !writeFile(place, bytes, executable)) failToWrite(path);
  return place;
}

std::string Outputs::addIfChanged(const std::string& path, std::string_view bytes) {
  return isFile(path) && readFile(path) == bytes ? path : add(path, bytes);
}

void Outputs::commit() {
  for (; !drafts.empty(); drafts.pop_front())
    if (std::rename(drafts.front().path.c_str(), drafts.front().destination.c_str()) != 0)
      failToWrite(drafts.front().destination);
}

TextList inputFilesOf(const ImportGraph& graph) {
  TextList paths;
  for (const Unit& unit : graph) {
    paths.push_back(unit.path);
    if (unit.isPrebuilt() && !unit.isLibrary) paths.push_back(objectBeside(unit.path));
  }
  return paths;
}

std::string makeRule(const std::string& target, const ImportGraph& graph, Command command) {
  std::string rule = escapeForMake(target) + ":";
  // An empty rule for each import lets Make go on when one is removed.
  std::string emptyRules;
  for (auto unit = graph.rbegin(); unit != graph.rend(); ++unit) {
    rule += " \\\n  " + escapeForMake(unit->path);
    if (command == Command::Build && unit->isPrebuilt() && !unit->isLibrary)
      rule += " \\\n  " + escapeForMake(objectBeside(unit->path));
    if (unit != graph.rbegin()) emptyRules += escapeForMake(unit->path) + ":\n";
  }
  return rule + "\n" + emptyRules;
}

} // namespace talus::driver
