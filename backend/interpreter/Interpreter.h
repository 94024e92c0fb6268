#pragma once

#include "ir/Module.h"
#include "support/Diagnostics.h"

namespace talus {

struct InterpreterOptions {
  /// The program's name, then its arguments.
  std::vector<std::string> arguments;
  /// As given to `-l` and `-L`. Only shared libraries can be loaded.
  std::vector<std::string> libraries;
  std::vector<std::string> libraryFolders;
  /// The modules have been through `ownership`.
  bool checkOwnership = false;
  /// `now()` gives the work done so far, as Work.h counts it.
  bool countWork = false;
};

/// Runs the initializer of each module in turn, and gives the exit status. The modules are verified TIL of any stage
/// after `specialize`. A `jvp` or `vjp` that is still there is evaluated on dual numbers.
int interpretProgram(const std::vector<const Module*>& modules, const InterpreterOptions& options,
                     Diagnostics& diagnostics);

} // namespace talus
