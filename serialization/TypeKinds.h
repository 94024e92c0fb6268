#pragma once

#include "ir/Type.h"

#include <optional>

namespace talus::serialization {

/// The word that a module file stores.
inline std::string_view spelling(TypeKind kind) {
  switch (kind) {
  case TypeKind::Int: return "Int";
  case TypeKind::Bool: return "Bool";
  case TypeKind::Double: return "Double";
  case TypeKind::Float: return "Float";
  case TypeKind::String: return "String";
  case TypeKind::Array: return "Array";
  case TypeKind::Tuple: return "Tuple";
  case TypeKind::Nominal: return "Nominal";
  case TypeKind::Function: return "Function";
  case TypeKind::Parameter: return "Parameter";
  case TypeKind::Tangent: return "Tangent";
  case TypeKind::Cell: return "Cell";
  case TypeKind::Tape: return "Tape";
  case TypeKind::Lanes: return "Lanes";
  case TypeKind::KeptTape: return "KeptTape";
  }
  return {};
}

inline std::optional<TypeKind> typeKindNamed(std::string_view word) {
  for (auto kind = TypeKind(); !spelling(kind).empty(); kind = static_cast<TypeKind>(static_cast<int>(kind) + 1))
    if (spelling(kind) == word) return kind;
  return std::nullopt;
}

} // namespace talus::serialization
