#pragma once

#include <string>
#include <string_view>

namespace talus {

/// An entry of an interface as its hashes see it. A doc comment means nothing to an importer, so editing one must make
/// nothing stale.
inline std::string withoutDocComments(std::string_view entry) {
  std::string code;
  while (!entry.empty()) {
    std::string_view line = entry.substr(0, std::min(entry.find('\n'), entry.size() - 1) + 1);
    if (!line.substr(std::min(line.find_first_not_of(' '), line.size())).starts_with("///")) code += line;
    entry.remove_prefix(line.size());
  }
  return code;
}

} // namespace talus
