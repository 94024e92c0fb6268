#pragma once

#include "driver/Cache.h"
#include "driver/Compilation.h"

namespace talus::driver {

/// What a build makes of each module, besides its module file.
enum class Product : uint8_t { Nothing, Object, Til };

struct BuiltModule {
  ImportLocation moduleFile;
  /// The path of its product. Empty for the standard library.
  std::string product;
  /// The paths of further objects, which have no stamp and belong with that one.
  TextList shards;
};

/// Brings the modules of `graph` up to date through the cache, in parallel, and lists them in the same order. After an
/// error it still compiles the modules that do not depend on the faulty one, and then throws a `Failure`. `cache` may
/// be null if every module is prebuilt.
std::vector<BuiltModule> buildModules(std::span<const Unit> graph, Product product, const Options& options,
                                      Cache* cache);

std::vector<ImportLocation> moduleFilesOf(const std::vector<BuiltModule>& modules);

/// A hash of this compiler's executable, the processor, and each flag that changes what a compilation gives.
std::string configurationHash(const Options& options);
/// The file's path, size and time of change, which stand for its content in a cache key.
std::string fileVersion(const std::string& path);

} // namespace talus::driver
