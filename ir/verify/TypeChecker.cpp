#include "ir/verify/TypeChecker.h"

#include "ir/LibraryNames.h"
#include "ir/Scalars.h"
#include "ir/UsedNominals.h"
#include "ir/verify/Fault.h"

#include <algorithm>

namespace talus::verify {
namespace {

constexpr unsigned maxDepth = 1000;
constexpr unsigned maxLanes = 1024;

} // namespace

void TypeChecker::check(Type type, unsigned genericCount) {
  auto found = checked.find(type);
  if (found == checked.end()) {
    try {
      unsigned needed = checkSpelling(type);
      checkFinite(type);
      found = checked.emplace(type, needed).first;
    } catch (const Fault&) {
      // The tables hold entries that were only begun, which would pass or fail the next type wrongly.
      *this = {};
      throw;
    }
  }
  require(found->second <= genericCount, "'{}' names a generic parameter that is not in scope", type);
}

void TypeChecker::check(const NominalDecl& decl) {
  require(decl.genericCount <= maxDepth, "it has more than {} generic parameters", maxDepth);
  std::vector<Type> parameters;
  for (unsigned i = 0; i < decl.genericCount; ++i) parameters.push_back(Type::parameter(i));
  check(Type::nominal(decl.name, parameters), decl.genericCount);
}

unsigned TypeChecker::checkSpelling(Type type) {
  require(static_cast<bool>(type), "a type is missing");
  if (auto found = wellSpelled.find(type); found != wellSpelled.end()) return found->second;
  // `T2` needs three parameters. The maximum keeps the largest index from wrapping to 0.
  unsigned needed = type.is(TypeKind::Parameter) ? std::max(type.number(), type.number() + 1) : 0;
  for (Type child : type.arguments()) needed = std::max(needed, checkSpelling(child));
  for (const Parameter& parameter : type.parameters()) needed = std::max(needed, checkSpelling(parameter.type));
  if (type.is(TypeKind::Lanes)) {
    require(isScalar(type.element()) || type.element().is(TypeKind::Tape), "'{}' holds no scalar", type);
    require(type.number() >= 1 && type.number() <= maxLanes, "'{}' must have 1 to {} lanes", type, maxLanes);
  }
  if (type.is(TypeKind::Nominal)) {
    const NominalDecl* decl = underlyingNominal(type);
    require(decl != nullptr, "the type '${}' has no definition", type.name());
    require(decl->genericCount == type.arguments().size(), "'{}' needs {} type arguments", type, decl->genericCount);
    checkDefinition(*decl);
  }
  return wellSpelled[type] = needed;
}

void TypeChecker::checkDefinition(const NominalDecl& decl) {
  if (!definitions.insert(&decl).second) return;
  require(decl.name != library::optional.path || decl.genericCount == 1, "'$Core.Optional' has one generic parameter");
  for (const Member& member : decl.members) {
    require(checkSpelling(member.type) <= decl.genericCount, "'{}' names a generic parameter that '${}' lacks",
            member.name, decl.name);
    require(!decl.isEnum || member.type.is(TypeKind::Tuple), "the case '{}' needs a tuple as its type", member.name);
  }
}

void TypeChecker::checkFinite(Type type) {
  for (indirect = {{type, 0}}; !indirect.empty();) {
    auto [next, depth] = indirect.back();
    indirect.pop_back();
    checkStorage(next, depth);
  }
}

void TypeChecker::checkStorage(Type type, unsigned depth) {
  require(depth < maxDepth, "a type's parts nest more than {} deep", maxDepth);
  auto [entry, isNew] = isFinite.try_emplace(type, false);
  bool& isDone = entry->second;
  require(isNew || isDone, "'{}' holds itself", type);
  if (!isNew) return;
  if (type.is(TypeKind::Nominal) && underlyingNominal(type)->name != type.name()) {
    // A tangent's fields are derived from its original's, and are finite if those are.
    indirect.emplace_back(Type::nominal(underlyingNominal(type)->name, type.arguments()), depth + 1);
  } else if (type.isAggregate()) {
    for (Type field : type.fields()) checkStorage(field, depth + 1);
  }
  for (Type child : type.arguments()) indirect.emplace_back(child, depth + 1);
  for (const Parameter& parameter : type.parameters()) indirect.emplace_back(parameter.type, depth + 1);
  isDone = true;
}

} // namespace talus::verify
