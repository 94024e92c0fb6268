// The standard library's bodies travel, so each program compiles those that it uses. A long function that gains nothing
// from that is marked `@_prebuilt`, which is `never_inline` in TIL, and is also compiled once into libTalusLibrary.a.
#pragma once

#include "passes/Passes.h"

namespace talus::driver {

/// For a module of the library, as raw TIL: leaves only what its object needs.
void keepOnlyPrebuilt(Module& module);

/// For any other: brings in the bodies that travel, and makes the prebuilt ones declarations again.
void callPrebuilt(Module& module, PassContext& context);

} // namespace talus::driver
