// A tangent shares a tensor's shape with its value, as it does an enum's tag.
#pragma once

#include "ir/Inst.h"

namespace talus::autodiff {

/// Once flattened, a shape cannot be told from any other array of `Int`s.
inline bool mayBeShape(Type type) { return type.isArray() && type.element().is(TypeKind::Int); }

/// Whether the part of `base` at the path is a struct's `[shape]` member.
inline bool isShapeMember(Type base, op::Path path) {
  if (path.empty()) return false;
  Type owner = typeAtPath(base, path.first(path.size() - 1));
  return owner.is(TypeKind::Nominal) && !owner.decl().isEnum && owner.decl().members[path.back()].isShape;
}

} // namespace talus::autodiff
