// `talus.toml`: the flags that hold for all the files in its folder and below it.
#pragma once

#include "driver/Options.h"
#include "support/Diagnostics.h"

namespace talus::driver {

inline constexpr std::string_view projectFileName = "talus.toml";

/// The nearest `talus.toml`, in `folder` or above it. Its path is absolute if `folder` is. Empty if there is none.
std::string findProjectFile(const std::string& folder);

/// Adds the settings in `text`, which is that of the file at `path`. Folders and libraries come after those that
/// `options` has, and a processor that it names stays. A faulty setting is reported and left out.
void addProjectSettings(const std::string& path, std::string_view text, Options& options, Diagnostics& diagnostics);

/// Both of these, for the folder of `--project`, or else of the first input.
void applyProject(Options& options, Diagnostics& diagnostics);

} // namespace talus::driver
