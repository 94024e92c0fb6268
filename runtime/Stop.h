#pragma once

#include "runtime/Abi.h"

#include <optional>
#include <string>
#include <string_view>

namespace talus::runtime {

/// Thrown through generated code, which has unwind tables but nothing to clean up, to where Talus was entered.
struct Stop {
  /// `FILE:LINE: cause`, and under `-g` a line for each call
  std::string message;
  /// Set by `exit`. A program then ends with it and shows no message; a host gets the message as usual.
  std::optional<int> exitStatus;
};

[[noreturn]] void stopAt(Site site, std::string_view cause);
/// Keeps the chain of calls for `stopForStack`, which runs once their frames are gone.
void noteStackOverflow();

} // namespace talus::runtime
