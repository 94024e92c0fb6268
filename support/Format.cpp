#include "support/Format.h"

namespace talus {

std::string fillPlaceholders(std::string_view pattern, std::initializer_list<std::string> arguments) {
  std::string text;
  for (const std::string& argument : arguments) {
    size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    text.append(pattern.substr(0, hole)).append(argument);
    pattern.remove_prefix(hole + 2);
  }
  return text.append(pattern);
}

} // namespace talus
