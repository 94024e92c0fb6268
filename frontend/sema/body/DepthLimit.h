#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Turns nesting that would overflow the checker's stack into an error.
class DepthLimit {
public:
  explicit DepthLimit(Diagnostics& diagnostics) : diagnostics(diagnostics) {}

  /// One level deeper while the result lives, if it `counts`.
  [[nodiscard]] Nesting enter(bool counts = true) { return Nesting(depth, counts); }
  /// Reports it, the first time.
  bool isExceeded(Location location) {
    TALUS_DIAGNOSTIC(CheckedTooDeep, "this is nested more than {} deep; split it into several statements or functions");
    if (depth <= deepest) return false;
    if (!std::exchange(isReported, true)) diagnostics.error(location, CheckedTooDeep, deepest);
    return true;
  }

private:
  static constexpr unsigned deepest = 2000;

  Diagnostics& diagnostics;
  unsigned depth = 0;
  bool isReported = false;
};

} // namespace talus::sema
