// How a link names the libraries that it uses, so that its result finds them again after it has moved.
#pragma once

#include "driver/Link.h"
#include "driver/TextList.h"

namespace talus::driver {

/// The files in the `-L` folders that the `-l` flags name. The system's libraries are left out.
TextList namedLibraries(const Options& options);
/// Whether it is a static library that holds Talus's objects.
bool isTalusArchive(const std::string& path);

/// The linker's words for the inputs, and then for `-L` and `-l`. A shared library is recorded by its file's name
/// alone. The loader seeks it where it lay as seen from the output, then beside the output, and last where it lay.
struct LinkerWords {
  TextList files;
  TextList flags;
};
LinkerWords linkerWordsFor(const std::vector<LinkInput>& inputs, const Options& options);

} // namespace talus::driver
