#pragma once

#include "driver/TextList.h"

namespace talus::driver {

struct LinkRequest {
  std::string output;
  bool shared = false;
  /// All of the runtime goes in, whether or not these files need it.
  bool exportsRuntime = false;
  TextList files;
  /// As the linker itself takes them.
  TextList flags;
};

/// Calls LLD directly if it and the C and C++ start-up files are where they were when Talus was built, which saves
/// starting a compiler. Otherwise it leaves the link to `c++`.
TextList linkCommand(const LinkRequest& request);

std::string runtimeArchive();

} // namespace talus::driver
