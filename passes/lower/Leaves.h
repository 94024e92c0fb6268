#pragma once

#include "ir/Inst.h"

#include <unordered_map>

namespace talus {

/// One of the values that an aggregate is flattened into.
struct Leaf {
  /// Already flat.
  Type type;
  /// In the flat type of the whole.
  Indices path;
  /// What follows the whole's name in the leaf's, such as `.stiffness`.
  std::string suffix;
};

class LeafTable {
public:
  const std::vector<Leaf>& leaves(Type type);
  /// Whether flattening leaves a value of this type as it is.
  bool isFlat(Type type);
  /// The positions of the leaves of the part at a path of fields.
  Indices leavesAt(Type type, op::Path path);

private:
  std::unordered_map<Type, std::vector<Leaf>> layouts;
};

/// Finds a type such as `struct S { var f: (S) -> Int }`, whose leaves would have endless types.
class EndlessTypeFinder {
public:
  /// Such a nominal type that `type` mentions, or null.
  Type find(Type type);

private:
  Type visit(Type type, std::vector<Type>& elements);

  /// The types whose leaves are being expanded.
  std::vector<Type> open;
  /// For those that are done.
  std::unordered_map<Type, Type> answers;
};

/// The innermost type that `type` mentions and that has more than `mostLeaves`, or null.
class WideTypeFinder {
public:
  Type find(Type type);

private:
  std::unordered_map<Type, Type> answers;
};

} // namespace talus
