#pragma once

#include "ir/Type.h"

namespace talus {

/// Ends the name of a nominal type whose stored functions take and give leaves. Like a tangent's, its definition is
/// derived from the original's.
inline constexpr std::string_view flatSuffix = ".$flat";

/// A concrete type once each function type in it, at any depth, takes and gives leaves.
Type flatType(Type type);

} // namespace talus
