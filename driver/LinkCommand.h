#pragma once

#include "driver/TextList.h"

namespace talus::driver {

struct LinkRequest {
  /// For a linker that cannot print its result.
  std::string output;
  bool shared = false;
  /// All of the runtime goes in, whether or not these files need it.
  bool exportsRuntime = false;
  TextList files;
  /// As the linker itself takes them.
  TextList flags;
};

struct LinkCommand {
  TextList words;
  /// Whether the linked file comes on standard output. LLD crashes if the disk fills under a file of its own.
  bool printsResult;
};

/// Calls LLD directly if it and the C and C++ start-up files are where they were when Talus was built, which saves
/// starting a compiler. Otherwise it leaves the link to `c++`.
LinkCommand linkCommand(const LinkRequest& request);

std::string runtimeArchive();

} // namespace talus::driver
