#pragma once

#include "driver/Cache.h"
#include "driver/Options.h"
#include "driver/TextList.h"

namespace talus::driver {

struct LinkInput {
  std::string path;
  /// What messages call it: an object in the cache goes by its source.
  std::string label;
  /// Objects in the cache that belong with it.
  TextList shards = {};
};

/// Checks that the Talus objects among `inputs` fit together, and links them with the runtime. Gives the bytes of the
/// executable, or of the library. Throws a `Failure`.
std::string link(const std::vector<LinkInput>& inputs, const Options& options, Cache& cache);

struct Linked {
  std::string pathInCache;
  std::string bytes;
};

/// The same, unless the cache has the result.
Linked linkThroughCache(const std::vector<LinkInput>& inputs, const Options& options, Cache& cache);

/// The script with which another linker exports the C interfaces of these objects as `link` does.
std::string versionScriptFor(const std::vector<LinkInput>& inputs, const Options& options);

} // namespace talus::driver
