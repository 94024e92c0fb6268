#pragma once

#include <span>
#include <string>

namespace talus::driver {

/// Does what the words after `talus` ask, and gives the exit status. `talus run` ends by becoming the program.
int runCommandLine(std::span<const std::string> words);

} // namespace talus::driver
