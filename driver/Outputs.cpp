#include "driver/Outputs.h"

#include "driver/Failure.h"
#include "support/Files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(OutputIsInput, "writing '{}' would destroy the input '{}'; name another output with '-o'");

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

void Outputs::addLink(const std::string& path, const std::string& target) {
  if (struct stat old{}; lstat(path.c_str(), &old) == 0 && !S_ISLNK(old.st_mode)) {
    errno = EEXIST;
    failToWrite(path);
  }
  const std::string& place = drafts.emplace_back(path).path;
  if (!makeFolders(folderOf(path)) || symlink(target.c_str(), place.c_str()) != 0) failToWrite(path);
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

} // namespace talus::driver
