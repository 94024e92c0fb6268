#pragma once

#include "ir/Type.h"

namespace talus {

/// Ends the name of a nominal type whose stored functions take and give leaves, and whose wide enums are packed. Like a
/// tangent's, its definition is derived from the original's.
inline constexpr std::string_view flatSuffix = ".$flat";

/// A concrete type once each function type in it, at any depth, takes and gives leaves, and each wide enum is packed.
Type flatType(Type type);

/// A wider type is refused.
inline constexpr size_t mostLeaves = 100'000;
/// With each payload of an enum counted, and quick for any type. It stops counting just past `mostLeaves`.
size_t leafCount(Type type);

} // namespace talus
