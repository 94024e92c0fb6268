#pragma once

#include "ir/PackedEnums.h"

#include <memory>
#include <optional>

namespace talus {

/// What tells one type from another. Only the implementation of `Type` includes this file.
struct TypeKey {
  TypeKind kind;
  unsigned number = 0;
  std::string name;
  /// The element, the elements, the type arguments or the results.
  std::vector<Type> children;
  std::vector<std::string> labels;
  std::vector<Parameter> parameters;
  bool operator==(const TypeKey&) const = default;
};

/// Answers that rest on nominal definitions, kept until one of those changes.
struct TypeFacts {
  unsigned generation = 0;
  std::optional<std::vector<Type>> fields;
  std::optional<bool> isTrivial;
  std::optional<bool> holdsFloats;
  std::optional<size_t> leafCount;
  std::optional<std::shared_ptr<const Packing>> packing;
  Type tangent;
  Type flat;
};

struct Type::Storage {
  TypeKey key;
  bool isGeneric;
  mutable TypeFacts facts;
};

struct TypeTable {
  static Type get(TypeKey key);
  static TypeFacts& facts(Type type);
  static void forgetFacts();
};

} // namespace talus
