#pragma once

#include "ir/Type.h"

#include <unordered_map>
#include <unordered_set>

namespace talus::verify {

/// Checks that a type is well formed: each name in it is defined, and it does not hold itself by value. Until then,
/// methods such as `Type::fields` may fail or never end. Each check throws a `Fault`.
class TypeChecker {
public:
  /// `genericCount` is the number of generic parameters in scope.
  void check(Type type, unsigned genericCount);
  void check(const NominalDecl& decl);

private:
  /// Gives the number of generic parameters that the type needs.
  unsigned checkSpelling(Type type);
  void checkDefinition(const NominalDecl& decl);
  void checkFinite(Type type);
  void checkStorage(Type type, unsigned depth);

  std::unordered_map<Type, unsigned> checked;
  std::unordered_map<Type, unsigned> wellSpelled;
  std::unordered_set<const NominalDecl*> definitions;
  /// False while its own fields are being visited.
  std::unordered_map<Type, bool> isFinite;
  /// Types that are held through a pointer, and so may hold their holder.
  std::vector<std::pair<Type, unsigned>> indirect;
};

} // namespace talus::verify
