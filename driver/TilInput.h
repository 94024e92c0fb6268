// TIL text as the input of a command, in place of source.
#pragma once

#include "frontend/Frontend.h"

namespace talus::driver {

inline bool isTil(std::string_view path) { return path.ends_with(".til"); }

/// The modules that the text imports. Faults are left for `readTil` to report.
std::vector<frontend::Import> scanTilImports(const frontend::SourceFile& source);

/// Parses and verifies the text. Gives null if it reported an error. If no instruction has a location, each gets its
/// place in the text, for messages and debuggers.
std::unique_ptr<Module> readTil(const frontend::SourceFile& source, bool isProgram, Imports& imports,
                                Diagnostics& diagnostics);

/// Whether it has a `copy` or a `destroy`, which only the last pass inserts. No pass may run on it then.
bool hasOwnership(const Module& module);

} // namespace talus::driver
