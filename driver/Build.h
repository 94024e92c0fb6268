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
};

/// Brings the first modules of a graph up to date through the cache, in parallel, and lists them in the same order.
/// Throws a `Failure` once all that can be compiled has been. `cache` may be null if there is no source among them.
std::vector<BuiltModule> buildModules(std::span<const Unit> graph, Product product, const Options& options,
                                      Cache* cache);

std::vector<ImportLocation> moduleFilesOf(const std::vector<BuiltModule>& modules);

/// Covers this compiler, and each flag that changes the code that it makes.
std::string configurationHash(const Options& options);
/// Changes when the file does, without reading it.
std::string fileVersion(const std::string& path);

} // namespace talus::driver
