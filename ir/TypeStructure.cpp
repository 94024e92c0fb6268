// What types are made of: nominal definitions, fields, leaves and tangents.
#include "ir/FlatTypes.h"
#include "ir/LibraryNames.h"
#include "ir/Type.h"
#include "ir/TypeStorage.h"
#include "support/Diagnostics.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace talus {
namespace {

constexpr std::string_view optionalName = library::optional.path;

auto& definitions() {
  static auto& table = *new std::map<std::string, NominalDecl, std::less<>>;
  return table;
}

/// Whether `test` holds of some part of `type`. A type may hold itself through an array.
bool anyPart(Type type, bool (*test)(Type), std::unordered_set<Type>& seen) {
  if (!seen.insert(type).second) return false;
  if (test(type)) return true;
  if (type.isArray() || type.is(TypeKind::Lanes)) return anyPart(type.element(), test, seen);
  return type.isAggregate() && std::ranges::any_of(type.fields(), [&](Type part) { return anyPart(part, test, seen); });
}

bool anyPart(Type type, bool (*test)(Type)) {
  std::unordered_set<Type> seen;
  return anyPart(type, test, seen);
}

/// The type of a member of a nominal type, with the type arguments put in. An enum's first field is its tag.
Type typeOfMember(Type nominal, size_t member) { return nominal.fields()[member + (nominal.decl().isEnum ? 1 : 0)]; }

/// Whether a tangent lacks one of the aggregate's own members.
bool dropsAMember(Type type) {
  if (type.is(TypeKind::Tuple)) return !std::ranges::all_of(type.fields(), &Type::isDifferentiable);
  if (!type.is(TypeKind::Nominal) || type.decl().isEnum) return false;
  const std::vector<Member>& members = type.decl().members;
  for (size_t i = 0; i < members.size(); ++i)
    if (!isKeptInTangent(members[i], type.fields()[i])) return true;
  return false;
}

/// Elements that are not differentiable are dropped.
Type tupleTangent(Type tuple) {
  std::vector<Type> elements;
  std::vector<std::string> labels;
  for (size_t i = 0; i < tuple.fields().size(); ++i) {
    Type element = tuple.fields()[i];
    if (!element.isGeneric() && !element.isDifferentiable()) continue;
    elements.push_back(element.tangent());
    if (!tuple.labels().empty()) labels.push_back(tuple.labels()[i]);
  }
  return Type::tuple(std::move(elements), std::move(labels));
}

/// Which members are kept can depend on the type arguments, so each tangent type has a definition of its own.
const NominalDecl& tangentDecl(Type tangent) {
  static auto& derived = *new std::unordered_map<Type, NominalDecl>;
  std::string_view name = tangent.name();
  Type original = Type::nominal(name.substr(0, name.size() - tangentSuffix.size()), tangent.arguments());
  NominalDecl decl = original.decl();
  decl.name = name;
  decl.members.clear();
  for (size_t i = 0; i < original.decl().members.size(); ++i) {
    Member member = original.decl().members[i];
    Type type = typeOfMember(original, i);
    if (!decl.isEnum && !isKeptInTangent(member, type)) continue;
    member.type = member.isShape ? type : type.tangent();
    decl.members.push_back(std::move(member));
  }
  NominalDecl& kept = derived[tangent];
  if (kept != decl) kept = std::move(decl);
  return kept;
}

bool isTangentNominal(Type type) { return type.name().ends_with(tangentSuffix); }

Type computeTangent(Type type) {
  if (type.isArray()) return Type::array(type.element().tangent());
  if (type.is(TypeKind::Tuple)) return tupleTangent(type);
  if (type.is(TypeKind::Parameter)) return TypeTable::get({.kind = TypeKind::Tangent, .children = {type}});
  if (!type.is(TypeKind::Nominal) || isTangentNominal(type)) return type;
  if (type.name() == optionalName) return Type::nominal(optionalName, {type.arguments()[0].tangent()});
  if (type.isGeneric()) return TypeTable::get({.kind = TypeKind::Tangent, .children = {type}});
  if (!anyPart(type, dropsAMember)) return type;
  return Type::nominal(std::string(type.name()).append(tangentSuffix), type.arguments());
}

void appendLeaves(Type type, std::vector<Type>& leaves) {
  if (!type.isAggregate()) return leaves.push_back(type);
  if (const Packing* packing = packingOf(type))
    for (const Member& member : packing->members) leaves.push_back(member.type);
  else
    for (Type field : type.fields()) appendLeaves(field, leaves);
}

bool isFlatNominal(Type type) { return type.name().ends_with(flatSuffix); }

const NominalDecl& flatDecl(Type flat) {
  static auto& derived = *new std::unordered_map<Type, NominalDecl>;
  std::string_view name = flat.name();
  Type original = Type::nominal(name.substr(0, name.size() - flatSuffix.size()), flat.arguments());
  NominalDecl decl = original.decl();
  decl.name = name;
  if (const Packing* packing = packingOf(original)) {
    decl.isEnum = false;
    decl.members = packing->members;
    for (Member& member : decl.members) member.type = flatType(member.type);
  } else {
    for (size_t i = 0; i < decl.members.size(); ++i) decl.members[i].type = flatType(typeOfMember(original, i));
  }
  NominalDecl& kept = derived[flat];
  if (kept != decl) kept = std::move(decl);
  return kept;
}

Type flatFunctionType(Type function) {
  std::vector<Parameter> parameters;
  for (const Parameter& parameter : function.parameters())
    for (Type leaf : leafTypes(parameter.type)) parameters.push_back({flatType(leaf), parameter.owned});
  std::vector<Type> results;
  for (Type result : function.results())
    for (Type leaf : leafTypes(result)) results.push_back(flatType(leaf));
  return Type::function(function.functionKind(), parameters, std::move(results));
}

} // namespace

void defineNominal(NominalDecl decl) {
  auto [entry, isNew] = definitions().try_emplace(decl.name);
  if (!isNew && entry->second == decl) return;
  if (!isNew) TypeTable::forgetFacts();
  entry->second = std::move(decl);
}

const NominalDecl* findNominal(std::string_view name) {
  auto found = definitions().find(name);
  return found == definitions().end() ? nullptr : &found->second;
}

bool isKeptInTangent(const Member& member, Type memberType) {
  return member.isShape || (!member.noDerivative && (memberType.isGeneric() || memberType.isDifferentiable()));
}

const NominalDecl& Type::decl() const {
  if (isTangentNominal(*this)) return tangentDecl(*this);
  if (isFlatNominal(*this)) return flatDecl(*this);
  const NominalDecl* found = findNominal(name());
  if (!found) internalError(format("the type '{}' has no definition", name()));
  return *found;
}

const std::vector<Type>& Type::fields() const {
  if (is(TypeKind::Tuple)) return arguments();
  TypeFacts& facts = TypeTable::facts(*this);
  if (facts.fields) return *facts.fields;
  const NominalDecl& definition = decl();
  std::vector<Type> types;
  if (definition.isEnum) types.push_back(integer());
  for (const Member& member : definition.members)
    types.push_back(isTangentNominal(*this) ? member.type : member.type.substituted(arguments()));
  return facts.fields.emplace(std::move(types));
}

bool Type::isTrivial() const {
  if (is(TypeKind::Function)) return functionKind() == FunctionKind::Thin;
  if (!isAggregate()) return !isArray() && !is(TypeKind::String) && !is(TypeKind::KeptTape) && !isGeneric();
  TypeFacts& facts = TypeTable::facts(*this);
  if (!facts.isTrivial) facts.isTrivial = std::ranges::all_of(fields(), &Type::isTrivial);
  return *facts.isTrivial;
}

bool Type::holdsFloats() const {
  TypeFacts& facts = TypeTable::facts(*this);
  if (!facts.holdsFloats) facts.holdsFloats = anyPart(*this, [](Type part) { return part.isFloat(); });
  return *facts.holdsFloats;
}

bool Type::isDifferentiable() const {
  if (isArray()) return element().isDifferentiable();
  if (is(TypeKind::Tuple)) return fields().empty() || std::ranges::any_of(fields(), &Type::isDifferentiable);
  if (!is(TypeKind::Nominal)) return isFloat();
  if (name() == optionalName) return arguments()[0].isDifferentiable();
  return isTangentNominal(*this) || decl().isDifferentiable;
}

Type Type::tangent() const {
  TypeFacts& facts = TypeTable::facts(*this);
  if (!facts.tangent) facts.tangent = computeTangent(*this);
  return facts.tangent;
}

std::vector<Type> leafTypes(Type type) {
  std::vector<Type> leaves;
  appendLeaves(type, leaves);
  return leaves;
}

size_t leafCount(Type type) {
  if (!type.isAggregate()) return 1;
  TypeFacts& facts = TypeTable::facts(type);
  if (facts.leafCount) return *facts.leafCount;
  size_t count = 0;
  for (Type field : type.fields()) count += leafCount(field);
  return facts.leafCount.emplace(std::min(count, mostLeaves + 1));
}

Type flatType(Type type) {
  if (type.is(TypeKind::Function)) return flatFunctionType(type);
  if (type.isArray()) return Type::array(flatType(type.element()));
  if (type.is(TypeKind::Tuple)) {
    std::vector<Type> elements;
    for (Type element : type.fields()) elements.push_back(flatType(element));
    return Type::tuple(std::move(elements), type.labels());
  }
  if (!type.is(TypeKind::Nominal) || isFlatNominal(type)) return type;
  TypeFacts& facts = TypeTable::facts(type);
  if (facts.flat) return facts.flat;
  bool changes = anyPart(type, [](Type part) { return part.is(TypeKind::Function) || packingOf(part); });
  return facts.flat = changes ? Type::nominal(std::string(type.name()).append(flatSuffix), type.arguments()) : type;
}

} // namespace talus
