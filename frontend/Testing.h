// What `talus test` and `@testable import` do to a module before it is checked.
#pragma once

#include "frontend/Frontend.h"

namespace talus::ast {
struct Module;
}

namespace talus::frontend {

struct Tests {
  /// Whether `@Test` stands anywhere in the source, be it in a wrong place.
  bool areMentioned = false;
  /// The top-level functions that it marks, in order. Faults are left for `compile` to report.
  std::vector<std::string> names;
};

Tests scanTests(const SourceFile& source);

/// Top-level code for the end of the module. It calls the test that the program's first argument names.
SourceFile testRunner(const Tests& tests);

/// Makes the internal declarations of a parsed module public, but marked `@_testable`, which hides them from all but
/// `@testable` imports. Their bodies travel, so that a test can differentiate them as their own module can.
void exposeInternals(ast::Module& module);

} // namespace talus::frontend
