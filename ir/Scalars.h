#pragma once

#include "ir/Type.h"

namespace talus {

/// Whether it is one number or one `Bool`.
inline bool isScalar(Type type) { return type.isFloat() || type.is(TypeKind::Int) || type.is(TypeKind::Bool); }
/// The type of each lane. A type with no lanes stands for itself.
inline Type scalarOf(Type type) { return type.is(TypeKind::Lanes) ? type.element() : type; }
/// 1 for a type with no lanes.
inline unsigned laneCountOf(Type type) { return type.is(TypeKind::Lanes) ? type.number() : 1; }

} // namespace talus
