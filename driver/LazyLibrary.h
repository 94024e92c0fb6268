// A lazy library has a module's functions, its globals and the runtime, but none of its derivatives. It carries the
// sources from which it was built, so `talus complete` can compile those later, whatever has become of the files.
//
// One derivative goes into an extension: a small library that takes the globals and the runtime from the lazy one.
#pragma once

#include "driver/ImportGraph.h"

namespace talus::driver {

/// Whether the sources and the standard library are all that a later build would need.
bool canBeLazy(const ImportGraph& graph, const Options& options);

/// What follows the linked bytes of a lazy library.
std::string snapshotOf(const ImportGraph& graph, const Options& options);
/// The name by which extensions find the library once it is loaded.
std::string sonameOf(std::string_view snapshot);

/// The graph that the lazy library `options.inputs.front()` carries. Its flags go into `options`. Throws a `Failure`.
ImportGraph restoreSnapshot(Options& options);

} // namespace talus::driver
