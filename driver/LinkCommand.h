#pragma once

#include "driver/TextList.h"

namespace talus::driver {

struct LinkRequest {
  /// Where the linker writes, unless the command's `printsResult` is set.
  std::string output;
  bool shared = false;
  /// All of the runtime goes in, whether or not these files need it.
  bool exportsRuntime = false;
  TextList files;
  /// In the linker's own spelling, with no `-Wl,`.
  TextList flags;
};

struct LinkCommand {
  TextList words;
  /// Whether the linked file comes on standard output. LLD is run so because it crashes if the disk fills while it
  /// writes a file itself.
  bool printsResult;
};

/// Calls LLD directly if it and the C and C++ start-up files are where they were when Talus was built, which saves
/// starting a compiler. Otherwise it leaves the link to `c++`.
LinkCommand linkCommand(const LinkRequest& request);

std::string runtimeArchive();
std::string libraryArchive();

bool canMergeObjects();
/// One object that holds all of these. Throws a `Failure`.
std::string mergeObjects(const TextList& objects);

} // namespace talus::driver
