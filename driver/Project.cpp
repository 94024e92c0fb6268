#include "driver/Project.h"

#include "backend/codegen/Codegen.h"
#include "support/Files.h"

#include <filesystem>

// Compiled in, since loading a shared library would slow every command.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
// Some of the library's assertions fail on malformed text, which it then goes on to report.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

namespace talus::driver {
namespace {

namespace fs = std::filesystem;

TALUS_DIAGNOSTIC(ProjectIsUnreadable, "cannot read '{}': {}");
TALUS_DIAGNOSTIC(ProjectIsTooLarge, "'{}' is larger than {} KiB, which is too much for settings");
TALUS_DIAGNOSTIC(ProjectIsNotToml, "this is not valid TOML: {}");
TALUS_DIAGNOSTIC(UnknownProjectKey,
                 "there is no setting '{}'; the settings are import-folders, libraries, library-folders and cpu");
TALUS_DIAGNOSTIC(ProjectValueForm, "'{}' takes {}");
TALUS_DIAGNOSTIC(UnknownProjectCpu,
                 "unknown processor '{}'; 'cpu' takes LLVM's names, such as 'x86-64-v3', or 'native'");

constexpr size_t largestFileInKibibytes = 256;

struct ListSetting {
  std::string_view key;
  std::vector<std::string> Options::* field;
  bool holdsFolders;
};

constexpr ListSetting listSettings[] = {{"import-folders", &Options::importFolders, true},
                                        {"libraries", &Options::libraries, false},
                                        {"library-folders", &Options::libraryFolders, true}};

class SettingsReader {
public:
  SettingsReader(const std::string& path, std::string_view text, Options& options, Diagnostics& diagnostics)
      : path(path), text(text), options(options), diagnostics(diagnostics) {
    if (text.starts_with("\xEF\xBB\xBF")) this->text.remove_prefix(3);
  }

  void run() {
    try {
      for (const auto& [key, value] : toml::parse(text)) read(key, value);
    } catch (const toml::parse_error& error) {
      diagnostics.error(locationOf(error.source()), ProjectIsNotToml, error.description());
    }
  }

private:
  /// The library counts columns in characters, and a location in bytes.
  Location locationOf(const toml::source_region& region) const {
    std::string_view rest = text;
    for (unsigned line = 1; line < region.begin.line; ++line) rest.remove_prefix(rest.find('\n') + 1);
    size_t bytes = 0;
    for (unsigned column = 1; column < region.begin.column; ++column) {
      ++bytes;
      while (bytes < rest.size() && (rest[bytes] & 0xC0) == 0x80) ++bytes;
    }
    return Location::at(path, region.begin.line, bytes + 1);
  }

  /// Empty unless the value is a string that a command line could hold.
  static std::string wordOf(const toml::node& value) {
    std::string word = value.value_exact<std::string>().value_or("");
    return word.find('\0') == std::string::npos ? word : "";
  }

  void read(const toml::key& key, const toml::node& value) {
    for (const ListSetting& setting : listSettings)
      if (key.str() == setting.key) return readList(setting, value);
    if (key.str() != "cpu") return diagnostics.error(locationOf(key.source()), UnknownProjectKey, key.str());
    std::string cpu = wordOf(value);
    if (cpu.empty())
      diagnostics.error(locationOf(value.source()), ProjectValueForm, "cpu", "a name, as in cpu = \"x86-64-v3\"");
    else if (!isKnownCpu(cpu))
      diagnostics.error(locationOf(value.source()), UnknownProjectCpu, cpu);
    else if (options.cpu.empty())
      options.cpu = cpu;
  }

  void readList(const ListSetting& setting, const toml::node& value) {
    auto refuse = [&](const toml::node& node) {
      diagnostics.error(locationOf(node.source()), ProjectValueForm, setting.key,
                        format("a list of names, as in {} = [\"one\", \"two\"]", setting.key));
    };
    if (!value.is_array()) return refuse(value);
    for (const toml::node& element : *value.as_array()) {
      std::string word = wordOf(element);
      if (word.empty())
        refuse(element);
      else
        (options.*setting.field).push_back(setting.holdsFolders ? folderNamed(word) : word);
    }
  }

  std::string folderNamed(const std::string& word) const {
    return word.starts_with('/') ? word : joinPath(folderOf(path), word);
  }

  const std::string& path;
  std::string_view text;
  Options& options;
  Diagnostics& diagnostics;
};

} // namespace

std::string findProjectFile(const std::string& folder) {
  for (fs::path above = realPath(folder); !above.empty(); above = above.parent_path()) {
    if (fs::path file = above / projectFileName; isFile(file))
      return folder.starts_with('/') ? file : file.lexically_proximate(realPath("."));
    if (!above.has_relative_path()) break;
  }
  return "";
}

void addProjectSettings(const std::string& path, std::string_view text, Options& options, Diagnostics& diagnostics) {
  options.projectFile = path;
  if (text.size() > largestFileInKibibytes << 10U)
    return diagnostics.error({}, ProjectIsTooLarge, path, largestFileInKibibytes);
  diagnostics.addSource(path, std::string(text));
  SettingsReader(path, text, options, diagnostics).run();
}

void applyProject(Options& options, Diagnostics& diagnostics) {
  if (options.inputs.empty() || !options.libraryModule.empty()) return;
  bool isNamed = !options.projectFolder.empty();
  if (isNamed && realPath(options.projectFolder + "/.").empty())
    return diagnostics.error({}, ProjectIsUnreadable, options.projectFolder, lastSystemError());
  std::string path = findProjectFile(isNamed ? options.projectFolder : folderOf(options.inputs.front()));
  if (path.empty()) return;
  if (std::optional<std::string> text = readFile(path))
    addProjectSettings(path, *text, options, diagnostics);
  else
    diagnostics.error({}, ProjectIsUnreadable, path, lastSystemError());
}

} // namespace talus::driver
