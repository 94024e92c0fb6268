// The files that a command leaves for the user and for build tools.
#pragma once

#include "driver/ImportGraph.h"

namespace talus::driver {

/// These throw a `Failure` if writing `output` would destroy an input.
void checkNotOverwritten(const std::string& output, const std::string& input);
void checkOutputPath(const std::string& output, const ImportGraph& graph);

/// Spares whatever depends on the file a rebuild.
void writeIfChanged(const std::string& path, const std::string& bytes);

/// Does nothing unless `--depfile` was given.
void writeDepfile(const Options& options, const std::string& target, const ImportGraph& graph);

} // namespace talus::driver
