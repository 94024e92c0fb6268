#pragma once

#include "support/Format.h"

namespace talus::verify {

/// Thrown at the first thing that is wrong with a declaration or an instruction.
struct Fault {
  std::string cause;
};

template <class... Arguments> [[noreturn]] void fail(std::string_view pattern, const Arguments&... arguments) {
  throw Fault{format(pattern, arguments...)};
}

template <class... Arguments> void require(bool holds, std::string_view pattern, const Arguments&... arguments) {
  if (!holds) fail(pattern, arguments...);
}

} // namespace talus::verify
