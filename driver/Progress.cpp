#include "driver/Progress.h"

#include "support/Files.h"
#include "support/Format.h"

#include <cstdlib>
#include <unistd.h>

namespace talus::driver {
namespace {

constexpr std::string_view eraseLine = "\r\033[K";

bool isOnTerminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(terminal && std::string_view(terminal) == "dumb");
}

} // namespace

Progress::Progress(size_t total) : total(total), isEnabled(isOnTerminal()) {}

void Progress::show(const std::string& moduleName) {
  if (!isEnabled) return;
  writeAll(STDERR_FILENO, format("{}[{}/{}] compiling {}", eraseLine, done + 1, total, moduleName.substr(0, 50)));
  isShown = true;
}

void Progress::print(std::string_view text) {
  if (text.empty()) return;
  erase();
  writeAll(STDERR_FILENO, text);
}

void Progress::erase() {
  if (isShown) writeAll(STDERR_FILENO, eraseLine);
  isShown = false;
}

} // namespace talus::driver
