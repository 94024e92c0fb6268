// The tools agree on how to escape only a few characters. Make misreads `;` and `=` in a path, and Ninja `&` and `'`,
// and neither reads the other's remedy. So the rule names such an input by a symbolic link beside the depfile.
#include "driver/Depfile.h"

#include "support/Files.h"
#include "support/Format.h"

#include <algorithm>
#include <filesystem>

namespace talus::driver {
namespace {

bool isPortable(std::string_view path) {
  return !path.starts_with('~') && std::ranges::all_of(path, [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) ||
           std::string_view("+,/_.-@!~{} #:$").find(letter) != std::string_view::npos;
  });
}

/// Make's own spelling serves for the target, which must keep its name. Ninja's `deps = gcc` does not read that.
std::string escaped(std::string_view path) {
  std::string text;
  for (char letter : path) {
    switch (letter) {
    case ' ':
    case '#':
    case ':': text += {'\\', letter}; break;
    case '$': text += "$$"; break;
    case ';': text += R"(\\\;)"; break;
    case '=': text += "$(strip =)"; break;
    default: text += letter;
    }
  }
  return text;
}

} // namespace

void addDepfile(Outputs& outputs, const std::string& target, const ImportGraph& graph, const Options& options) {
  std::error_code ignored;
  // The odd character may be in the name of the project's folder.
  std::string stem =
      isPortable(options.depfile) ? options.depfile : std::filesystem::proximate(options.depfile, ignored).string();
  unsigned linkCount = 0;
  auto nameOf = [&](const std::string& input) {
    if (isPortable(input) || !isPortable(stem) || isStream(options.depfile)) return escaped(input);
    std::string link = format("{}.{}", stem, ++linkCount);
    outputs.addLink(link, std::filesystem::absolute(input, ignored));
    return escaped(link);
  };

  std::string rule = escaped(target) + ":";
  // An empty rule for each import lets Make go on when one is removed.
  std::string emptyRules;
  for (auto unit = graph.rbegin(); unit != graph.rend(); ++unit) {
    std::string name = nameOf(unit->path);
    rule += " \\\n  " + name;
    if (options.command == Command::Build && unit->isPrebuilt() && !unit->isLibrary && isFile(objectBeside(unit->path)))
      rule += " \\\n  " + nameOf(objectBeside(unit->path));
    if (unit != graph.rbegin()) emptyRules += name + ":\n";
  }
  if (!options.projectFile.empty()) {
    std::string name = nameOf(options.projectFile);
    rule += " \\\n  " + name;
    emptyRules += name + ":\n";
  }
  outputs.add(options.depfile, rule + "\n" + emptyRules);
}

} // namespace talus::driver
