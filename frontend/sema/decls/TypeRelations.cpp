// Substitution, conformance and tangents. The rules for tangents mirror those of TIL's types.
#include "frontend/sema/decls/Declarations.h"

#include <algorithm>

namespace talus::sema {
namespace {

bool isShape(const Part& part) { return part.decl->is<PropertyDecl>() && part.decl->cast<PropertyDecl>().isShape; }

} // namespace

const Type* Declarations::optionalOf(const Type* wrapped) {
  resolveGenerics(*known.optional);
  return context.nominal(known.optional, {wrapped});
}

const Type* Declarations::mapParts(const Type* type, const std::function<const Type*(const Type*)>& replace) {
  if (type->is(TypeKind::Tangent)) return tangentOf(replace(type->arguments[0]));
  Type mapped = *type;
  for (const Type*& argument : mapped.arguments) argument = replace(argument);
  if (mapped.result) mapped.result = replace(mapped.result);
  if (mapped.arguments == type->arguments && mapped.result == type->result) return type;
  return context.unique(std::move(mapped));
}

const Type* Declarations::substitute(const Type* type, const TypeList& arguments) {
  if (!type->hasParameter) return type;
  if (type->is(TypeKind::Parameter)) return type->index < arguments.size() ? arguments[type->index] : type;
  return mapParts(type, [&](const Type* part) { return substitute(part, arguments); });
}

const std::vector<Declarations::DeclaredConformance>& Declarations::declaredConformances(NominalDecl& nominal) {
  auto [entry, isNew] = conformancesByType.try_emplace(&nominal);
  std::vector<DeclaredConformance>& all = entry->second;
  if (!isNew || isProtocol(&nominal)) return all;
  std::vector<DeclaredConformance> written;
  auto collect = [&](GenericDecl& source) {
    for (NominalDecl* protocol : writtenProtocols(source)) written.push_back({protocol, &source, source.location});
  };
  auto add = [&](NominalDecl* protocol, const DeclaredConformance& origin) {
    if (std::ranges::count(all, protocol, &DeclaredConformance::protocol) == 0)
      all.push_back({protocol, origin.source, origin.location});
  };
  collect(nominal);
  for (ExtensionDecl* extension : names.extensionsOf(nominal)) collect(*extension);
  // If one extension says `Equatable` and another implies it through `Comparable`, the first one's `where` counts.
  for (const DeclaredConformance& each : written) add(each.protocol, each);
  for (const DeclaredConformance& each : written)
    for (NominalDecl* protocol : withInherited(*each.protocol)) add(protocol, each);
  return all;
}

/// The conformances that need no declaration, like that of a tuple to `Equatable`. Gives whether this goal is of that
/// kind, and then sets `holds` to what `reduce` is to give.
bool Declarations::reduceStructural(const Obligation& goal, std::vector<Obligation>& conditions, bool& holds) {
  const Type* type = goal.type;
  bool isContainer = type->is(TypeKind::Array) || type->is(TypeKind::Tuple) || type->isOptional();
  auto requireOfParts = [&](auto isRequired) {
    for (const Type* part : type->arguments)
      if (isRequired(part)) conditions.push_back({part, goal.protocol});
  };
  holds = true;
  if (goal.protocol == known.tangent) {
    if (type->is(TypeKind::Tangent)) return true;
    if (isContainer)
      requireOfParts([](const Type*) { return true; });
    else
      conditions.insert(conditions.end(), {{type, known.differentiable}, {tangentOf(type), nullptr, type}});
    return true;
  }
  if (goal.protocol == known.fixedTangent) {
    holds = hasOneShape(type);
    conditions.push_back({type, known.tangent});
    return true;
  }
  if (goal.protocol == known.differentiable) {
    if (type->is(TypeKind::Tuple)) {
      // One differentiable element is enough, since the tangent leaves the others out. But an element of unknown or
      // generic type must be differentiable, or the tangent's shape would be unknown too.
      auto isOpen = [](const Type* part) { return part->hasVariable || part->is(TypeKind::Parameter); };
      requireOfParts(isOpen);
      holds = type->isVoid() ||
              std::ranges::any_of(type->arguments, [&](auto* part) { return isOpen(part) || isDifferentiable(part); });
      return true;
    }
    if (isContainer) conditions.push_back({type->arguments[0], goal.protocol});
    return isContainer || type->is(TypeKind::Tangent) || type->is(TypeKind::Double) || type->is(TypeKind::Float);
  }
  if (goal.protocol != known.equatable) return false;
  if (type->is(TypeKind::Tangent)) return true;
  if (isContainer) {
    requireOfParts([](const Type*) { return true; });
    return true;
  }
  if (isEnum(type->decl))
    return std::ranges::all_of(type->decl->cases, [](const CaseDecl* each) { return each->payload.empty(); });
  return type->decl && type->decl->form == NominalDecl::Form::Builtin;
}

/// Whether it is made of floating-point scalars alone, with no array, optional or enum. A literal counts as one.
bool Declarations::hasOneShape(const Type* tangent) {
  Nesting nesting(dependencyDepth);
  if (tangent->is(TypeKind::Parameter)) return conforms(tangent, known.fixedTangent);
  if (tangent->is(TypeKind::Tuple))
    return std::ranges::all_of(tangent->arguments, [&](const Type* part) { return hasOneShape(part); });
  if (!isStruct(shapeOf(tangent)))
    return tangent->is(TypeKind::Double) || tangent->is(TypeKind::Float) || tangent->is(TypeKind::Variable);
  return dependencyDepth < longestDependencyChain &&
         std::ranges::all_of(partsOf(tangent), [&](const Part& part) { return hasOneShape(part.type); });
}

bool Declarations::reduce(const Obligation& goal, std::vector<Obligation>& conditions) {
  const Type* type = goal.type;
  if (type->is(TypeKind::Error)) return true;
  if (type->is(TypeKind::Parameter)) {
    if (std::ranges::count(type->protocols, goal.protocol) == 0) return false;
  } else if (bool holds; reduceStructural(goal, conditions, holds)) {
    return holds;
  } else {
    if (!type->decl) return false;
    const std::vector<DeclaredConformance>& declared = declaredConformances(*type->decl);
    auto found = std::ranges::find(declared, goal.protocol, &DeclaredConformance::protocol);
    if (found == declared.end()) return false;
    resolveGenerics(*found->source);
    for (size_t i = 0; found->source != type->decl && i < type->arguments.size(); ++i) {
      const GenericParameter& parameter = found->source->generics[i];
      for (NominalDecl* protocol : parameter.declared->protocols) conditions.push_back({type->arguments[i], protocol});
      if (parameter.type != parameter.declared)
        conditions.push_back({type->arguments[i], nullptr, substitute(parameter.type, type->arguments)});
    }
  }
  if (!goal.other) return true;
  const Type* element = elementOf(type);
  conditions.push_back({goal.other, nullptr, element ? element : context.errorType});
  return true;
}

bool Declarations::conforms(const Type* type, NominalDecl* protocol) {
  if (type->hasError) return true;
  if (auto found = conformanceCache.find({type, protocol}); found != conformanceCache.end()) return found->second;
  std::vector<Obligation> conditions;
  bool holds = reduce({type, protocol}, conditions) && std::ranges::all_of(conditions, [&](const Obligation& each) {
                 return each.protocol ? conforms(each.type, each.protocol) : each.type == each.other;
               });
  return conformanceCache[{type, protocol}] = holds;
}

const Type* Declarations::elementOf(const Type* type) {
  if (type->is(TypeKind::Error)) return type;
  TypeRepr named{.name = library::sequenceElementType.name};
  return findMemberType(type, named, *known.optional, {});
}

NominalDecl* Declarations::shapeOf(const Type* type) {
  if (type->is(TypeKind::Tangent)) type = type->arguments[0];
  return type->is(TypeKind::Nominal) ? type->decl : nullptr;
}

bool Declarations::isKeptInTangent(const Part& part) {
  if (auto* field = part.decl->as<PropertyDecl>(); field && (field->isShape || field->isNoDerivative))
    return field->isShape;
  return part.type->hasVariable || isDifferentiable(part.type);
}

std::vector<Part> Declarations::partsOf(const Type* type, CaseDecl* enumCase) {
  std::vector<Part> parts;
  if (type->is(TypeKind::Tangent)) {
    for (Part part : partsOf(type->arguments[0], enumCase)) {
      if (!isKeptInTangent(part)) continue;
      if (!isShape(part)) part.type = tangentOf(part.type);
      parts.push_back(part);
    }
  } else if (enumCase) {
    resolve(*enumCase);
    for (VarDecl* value : enumCase->payload)
      parts.push_back({value, value->label, substitute(value->type, type->arguments)});
  } else {
    for (PropertyDecl* field : type->decl->fields) {
      resolve(*field);
      parts.push_back({field, field->name, substitute(field->type, type->arguments)});
    }
  }
  return parts;
}

/// Whether `type.TangentVector` is `type`: every part is kept, and is its own tangent. A type may hold itself through
/// an array, so one that is met again is `assumed` to pass.
bool Declarations::isOwnTangent(const Type* type, std::unordered_set<const Type*>& assumed) {
  constexpr size_t mostTypesVisited = 2000;
  if (type->is(TypeKind::Parameter)) return conforms(type, known.tangent);
  if (type->is(TypeKind::Array) || type->is(TypeKind::Tuple) || type->isOptional())
    return std::ranges::all_of(type->arguments, [&](const Type* part) { return isOwnTangent(part, assumed); });
  if (!type->is(TypeKind::Nominal)) return !type->is(TypeKind::Variable) && isDifferentiable(type);
  if (!assumed.insert(type).second) return true;
  if (assumed.size() > mostTypesVisited || (!type->hasVariable && !isDifferentiable(type))) return false;
  if (type->hasVariable && isOwnTangent(selfType(*type->decl, *type->decl), assumed)) return true;
  auto keepsAll = [&](CaseDecl* enumCase) {
    return std::ranges::all_of(partsOf(type, enumCase), [&](const Part& part) {
      return isKeptInTangent(part) && (isShape(part) || isOwnTangent(part.type, assumed));
    });
  };
  return !type->hasVariable && keepsAll(nullptr) && std::ranges::all_of(type->decl->cases, keepsAll);
}

const Type* Declarations::tupleTangent(const Type* tuple) {
  TypeList elements;
  std::vector<Name> labels;
  for (size_t i = 0; i < tuple->arguments.size(); ++i) {
    if (!tuple->arguments[i]->hasVariable && !isDifferentiable(tuple->arguments[i])) continue;
    elements.push_back(tangentOf(tuple->arguments[i]));
    labels.push_back(tuple->labels[i]);
  }
  return context.tuple(elements, labels);
}

const Type* Declarations::tangentOf(const Type* type) {
  if (type->is(TypeKind::Array) || type->isOptional())
    return mapParts(type, [&](const Type* part) { return tangentOf(part); });
  if (type->is(TypeKind::Tuple)) return tupleTangent(type);
  if (!type->is(TypeKind::Nominal) && !type->is(TypeKind::Parameter) && !type->is(TypeKind::Variable)) return type;
  if (auto found = tangents.find(type); found != tangents.end()) return found->second;
  std::unordered_set<const Type*> assumed;
  const Type* tangent =
      isOwnTangent(type, assumed) ? type : context.unique({.kind = TypeKind::Tangent, .arguments = {type}});
  return tangents[type] = tangent;
}

} // namespace talus::sema
