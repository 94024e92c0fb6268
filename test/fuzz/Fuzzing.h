#pragma once

#include "support/Diagnostics.h"

#include <cstdio>
#include <cstdlib>

namespace talus::fuzz {

inline std::string_view textOf(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

inline void require(bool holds, const std::string& otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise.c_str());
  std::abort();
}

/// An input is accepted or refused with an error, never both and never neither.
inline void requireVerdict(bool isAccepted, Diagnostics& diagnostics) {
  require(isAccepted != diagnostics.hasErrors(), "the result disagrees with the messages:\n" + diagnostics.render());
}

} // namespace talus::fuzz
