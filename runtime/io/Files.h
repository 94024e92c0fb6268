// Whole files. A failure stops the program with the path and the cause.
#pragma once

#include <string>
#include <string_view>

namespace talus::runtime {

[[noreturn]] void stopOnFile(std::string_view verb, const std::string& path, std::string_view cause);

std::string readFile(const std::string& path);

/// A failure leaves the old file whole. The new one takes its permissions, and a link to it stays a link.
void writeFile(const std::string& path, std::string_view bytes);

} // namespace talus::runtime
