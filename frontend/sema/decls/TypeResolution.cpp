// From types as they were written to checked types.
#include "frontend/sema/decls/Declarations.h"

#include "frontend/sema/decls/Testable.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(UnknownName, "there is no {} '{}'{}");
TALUS_DIAGNOSTIC(NameOutsideSubset, "there is no '{}': Talus does not support {}");
TALUS_DIAGNOSTIC(UnknownMemberType, "'{}' has no type named '{}'");
TALUS_DIAGNOSTIC(ProtocolAsType,
                 "Talus does not support protocols as types; use a generic parameter '<T: {}>', or an enum");
TALUS_DIAGNOSTIC(NotAProtocol, "'{}' is not a protocol");
TALUS_DIAGNOSTIC(RawValueType, "Talus does not support enums with raw values; use a computed property with a 'switch'");
TALUS_DIAGNOSTIC(WrongGenericArgumentCount, "'{}' takes {} generic argument{}, not {}");
TALUS_DIAGNOSTIC(CircularAlias,
                 "the type alias '{}' is defined in terms of itself, or of a chain of more than {} others");
TALUS_DIAGNOSTIC(NoTangentVector, "'{}' is not 'Differentiable', so it has no 'TangentVector'");
TALUS_DIAGNOSTIC(AmbiguousType, "both '{}' and '{}' have a type '{}'; write the module's name before it");
TALUS_DIAGNOSTIC(UselessDifferentiableType,
                 "a '@differentiable' function type needs a differentiable parameter and result, unlike '{}'");

/// A suggestion looks at every name in sight, so a flood of errors gets none.
constexpr unsigned mostErrorsWithSuggestions = 50;

bool isTypeDecl(const Decl* decl) { return decl->is<NominalDecl>() || decl->is<TypeAliasDecl>(); }

Decl* lastTypeDecl(const DeclList& decls) {
  auto found = std::find_if(decls.rbegin(), decls.rend(), isTypeDecl);
  return found == decls.rend() ? nullptr : *found;
}

GenericDecl* innermostGeneric(Decl& scope) {
  Decl* decl = &scope;
  while (decl && !asGeneric(decl)) decl = decl->parent;
  return asGeneric(decl);
}

} // namespace

const Type* Declarations::resolveType(const TypeRepr& written, Decl& scope, const Opener& opener) {
  if (written.kind == TypeRepr::Kind::Named) return resolveNamed(written, scope, opener);
  TypeList parts;
  std::vector<Name> labels;
  std::vector<bool> inouts;
  for (const TypeRepr* argument : written.arguments) {
    parts.push_back(resolveType(*argument, scope, opener));
    labels.push_back(argument->label);
    inouts.push_back(argument->isInout);
  }
  if (written.kind == TypeRepr::Kind::Array) return context.arrayOf(parts[0]);
  if (written.kind == TypeRepr::Kind::Optional) return optionalOf(parts[0]);
  if (written.kind == TypeRepr::Kind::Tuple) return context.tuple(parts, labels);
  const Type* type =
      context.function(parts, resolveType(*written.result, scope, opener), inouts, written.isDifferentiable);
  if (type->isDifferentiable && !type->hasVariable &&
      (!isDifferentiable(type->result) || std::ranges::none_of(parts, [&](auto* p) { return isDifferentiable(p); })))
    diagnostics.error(written.location, UselessDifferentiableType, *context.function(parts, type->result, inouts));
  return type;
}

const Type* Declarations::resolveNamed(const TypeRepr& named, Decl& scope, const Opener& opener) {
  if (!named.base) {
    if (const Type* type = findType(named, scope, opener)) return type;
    reportUnknownName(named.name, named.location, scope, "type");
    return context.errorType;
  }
  // A type wins over a module of the same name, as long as it has such a member.
  Module* home = named.base->base ? nullptr : names.findModule(*scope.module, named.base->name);
  if (index && named.name == Index::placeholder) {
    if (home) index->offerTopLevel(*home, module, names, Index::Wanted::Types);
    if (findTypeDecl(*named.base, scope) || findGenericParameter(named.base->name, scope)) home = nullptr;
  }
  if (home && !findGenericParameter(home->name, scope)) {
    NominalDecl* homonym = nominalOf(findTypeDecl(*named.base, scope));
    if (!homonym || (named.name != "TangentVector" && !lastTypeDecl(names.members(*homonym, named.name)))) {
      if (index) index->addModule(named.base->location, *home);
      if (const Type* type = findModuleType(*home, named, scope, opener)) return type;
      diagnostics.error(named.location, UnknownMemberType, home->name, named.name);
      return context.errorType;
    }
  }
  const Type* base = resolveType(*named.base, scope, opener);
  if (base->hasError) return context.errorType;
  if (const Type* type = findMemberType(base, named, scope, opener)) return type;
  if (named.name == "Type")
    diagnostics.error(named.location, NameOutsideSubset, format("{}.Type", *base), missingSwiftFeature("type"));
  else
    diagnostics.error(named.location, UnknownMemberType, *base, named.name);
  return context.errorType;
}

void Declarations::reportUnknownName(Name name, Location location, Decl& scope, std::string_view what,
                                     std::span<const Name> locals) {
  if (index && name == Index::placeholder) return index->offerAround(scope, names, Index::Wanted::Types);
  if (std::string_view feature = missingSwiftFeature(name); !feature.empty())
    return diagnostics.error(location, NameOutsideSubset, name, feature);
  if (name == "fft" || name == "ifft")
    return diagnostics.error(location, UnknownName, what, name, "; write 'import Fourier'");
  if (name == "findRoot" || name == "fixedPoint" || name == "implicitSolution" || name == "solveLinear" ||
      name == "solveODE" || name == "integrate")
    return diagnostics.error(location, UnknownName, what, name, "; write 'import Solve'");
  if (name == "expect" || name == "expectEqual" || name == "expectClose" || name == "expectDerivatives")
    return diagnostics.error(location, UnknownName, what, name, "; write 'import Testing'");
  if (index || diagnostics.errorCount() >= mostErrorsWithSuggestions)
    return diagnostics.error(location, UnknownName, what, name, "");
  Suggester suggester(name);
  for (Name local : locals) suggester.consider(local);
  for (Decl* decl = &scope; decl; decl = decl->parent)
    if (NominalDecl* nominal = nominalOf(decl)) names.suggestMembers(*nominal, suggester);
  names.suggestTopLevel(*scope.module, suggester);
  diagnostics.error(location, UnknownName, what, name, suggester.hint());
}

const Type* Declarations::findGenericParameter(Name name, Decl& scope) {
  GenericDecl* inner = innermostGeneric(scope);
  if (!inner) return nullptr;
  resolveGenerics(*inner);
  // In a protocol that inherits from `Sequence`, `Element` is short for `Self.Element`.
  bool isElement = name == library::sequenceElementType.name;
  auto isMeant = [&](Name full) {
    return full == name || (isElement && full.starts_with("Self.") && full.substr(5) == name);
  };
  for (auto parameter = inner->generics.rbegin(); parameter != inner->generics.rend(); ++parameter)
    if (isMeant(parameter->name)) return parameter->type;
  return nullptr;
}

const Type* Declarations::findType(const TypeRepr& named, Decl& scope, const Opener& opener) {
  if (const Type* parameter = findGenericParameter(named.name, scope)) {
    if (index) index->addGeneric(named.location, named.name, scope);
    return parameter;
  }
  GenericDecl* inner = innermostGeneric(scope);
  for (Decl* decl = &scope; decl; decl = decl->parent) {
    if (decl->is<FuncDecl>()) {
      if (Decl* local = lastTypeDecl(names.members(*decl, named.name)))
        return instantiate(*local, genericTypes(*inner), named, scope, opener);
    } else if (NominalDecl* nominal = nominalOf(decl)) {
      const Type* self = selfType(*asGeneric(decl), *inner);
      bool isOwnName = named.name == nominal->name && named.arguments.empty() && !isProtocol(nominal);
      if (named.name == "Self" || (isOwnName && (!opener || nominal->ownGenerics.empty()))) {
        if (index) index->add(named.location, *nominal);
        return self;
      }
      if (named.name == "TangentVector" && !isDifferentiable(self)) continue;
      if (const Type* member = findMemberType(self, named, scope, opener)) return member;
    }
  }
  std::vector<Found> found = names.lookUp(*scope.module, named.name);
  std::erase_if(found, [](const Found& each) { return !isTypeDecl(each.decl); });
  if (found.empty()) return named.name == "Void" ? context.voidType : nullptr;
  if (found.size() > 1 && found[0].nearness == Nearness::Import && found[1].nearness == Nearness::Import)
    diagnostics.error(named.location, AmbiguousType, found[0].decl->module->name, found[1].decl->module->name,
                      named.name);
  return instantiate(*found[0].decl, {}, named, scope, opener);
}

const Type* Declarations::findModuleType(Module& home, const TypeRepr& named, Decl& scope, const Opener& opener) {
  Decl* decl = lastTypeDecl(names.topLevel(home, named.name));
  if (!decl || (decl->access != Access::Public && &home != scope.module && !scope.module->isInterface)) return nullptr;
  if (&home != scope.module && isOnlyForTests(*decl, *scope.module)) return nullptr;
  return instantiate(*decl, {}, named, scope, opener);
}

const Type* Declarations::findMemberType(const Type* base, const TypeRepr& named, Decl& scope, const Opener& opener) {
  if (index && named.name == Index::placeholder) {
    if (base->decl) index->offerAll(names.members(*base->decl), Nearness::Member, Index::Wanted::Types);
    if (!base->hasVariable && isDifferentiable(base)) index->offers.push_back({"TangentVector", Nearness::Member});
  }
  if (named.name == "TangentVector") {
    if (base->hasVariable || isDifferentiable(base)) return tangentOf(base);
    diagnostics.error(named.location, NoTangentVector, *base);
    return context.errorType;
  }
  if (base->is(TypeKind::Parameter)) return named.name == library::sequenceElementType.name ? base->element : nullptr;
  if (!base->decl) return nullptr;
  if (Decl* member = lastTypeDecl(names.members(*base->decl, named.name)))
    return instantiate(*member, base->arguments, named, scope, opener);
  for (size_t i = 0; i < base->arguments.size() && i < base->decl->generics.size(); ++i)
    if (base->decl->generics[i].name == named.name) return base->arguments[i];
  return nullptr;
}

Decl* Declarations::findTypeDecl(const TypeRepr& named, Decl& scope) {
  if (named.kind == TypeRepr::Kind::Array) return context.arrayDecl;
  if (named.kind == TypeRepr::Kind::Optional) return known.optional;
  if (named.kind != TypeRepr::Kind::Named) return nullptr;
  if (named.base) {
    NominalDecl* base = nominalOf(findTypeDecl(*named.base, scope));
    if (Decl* member = base ? lastTypeDecl(names.members(*base, named.name)) : nullptr) return member;
    Module* home = names.findModule(*scope.module, named.base->name);
    return home ? lastTypeDecl(names.topLevel(*home, named.name)) : nullptr;
  }
  for (Decl* decl = &scope; decl; decl = decl->parent)
    if (Decl* member = lastTypeDecl(names.members(nominalOf(decl) ? *nominalOf(decl) : *decl, named.name)))
      return member;
  for (const Found& found : names.lookUp(*scope.module, named.name))
    if (isTypeDecl(found.decl)) return found.decl;
  return nullptr;
}

/// For a name that is resolved to a declaration, and never to a type: `Shapes.Area` in `extension Shapes.Area`.
void Declarations::indexTypeNames(const TypeRepr& named, Decl& scope) {
  for (const TypeRepr* part = &named; part && part->kind == TypeRepr::Kind::Named; part = part->base)
    if (Decl* decl = findTypeDecl(*part, scope)) index->add(part->location, *decl);
}

NominalDecl* Declarations::protocolMeantBy(Decl* decl) {
  for (unsigned hops = 0; decl && decl->is<TypeAliasDecl>() && hops < longestDependencyChain; ++hops) {
    const auto& alias = decl->cast<TypeAliasDecl>();
    bool mayNameParameter = alias.parent || !alias.ownGenerics.empty();
    decl = alias.aliased && !mayNameParameter ? findTypeDecl(*alias.aliased, *decl) : nullptr;
  }
  return isProtocol(nominalOf(decl)) ? nominalOf(decl) : nullptr;
}

NominalDecl* Declarations::resolveProtocol(const TypeRepr& written, Decl& scope) {
  Decl* decl = findTypeDecl(written, scope);
  if (index) indexTypeNames(written, scope);
  if (NominalDecl* protocol = protocolMeantBy(decl)) return protocol;
  if (!decl) {
    reportUnknownName(written.name, written.location, scope, "protocol");
  } else if (isEnum(scope.as<NominalDecl>()) && std::ranges::count(context.builtins, decl)) {
    diagnostics.error(written.location, RawValueType);
  } else {
    diagnostics.error(written.location, NotAProtocol, decl->name);
  }
  return nullptr;
}

const Type* Declarations::instantiate(Decl& found, TypeList arguments, const TypeRepr& named, Decl& scope,
                                      const Opener& opener) {
  GenericDecl& decl = *asGeneric(&found);
  auto* nominal = decl.as<NominalDecl>();
  if (index) index->add(named.location, decl);
  if (protocolMeantBy(&decl)) {
    diagnostics.error(named.location, ProtocolAsType, decl.name);
    return context.errorType;
  }
  resolveGenerics(decl);
  size_t wanted = decl.ownGenerics.size();
  if (nominal && opener && wanted != 0 && named.arguments.empty()) {
    TypeList opened = opener(*nominal, named.location);
    std::ranges::copy(arguments, opened.begin());
    return context.nominal(nominal, opened);
  }
  if (named.arguments.size() != wanted) {
    diagnostics.error(named.location, WrongGenericArgumentCount, decl.name, wanted, wanted == 1 ? "" : "s",
                      named.arguments.size());
    return context.errorType;
  }
  arguments.resize(decl.parent ? asGeneric(decl.parent)->generics.size() : 0, context.errorType);
  for (const TypeRepr* argument : named.arguments) arguments.push_back(resolveType(*argument, scope, opener));
  addHiddenArguments(decl, arguments);
  if (!nominal) return substitute(resolveAlias(decl.cast<TypeAliasDecl>()), arguments);
  const Type* type = context.nominal(nominal, arguments);
  if (wanted != 0 && !type->hasVariable && scope.module == &module) writtenInstances.emplace_back(type, named.location);
  return type;
}

/// Completes `Reversed<[Int]>` with the argument `Int` for its hidden parameter `Base.Element`.
void Declarations::addHiddenArguments(GenericDecl& decl, TypeList& arguments) {
  while (arguments.size() < decl.generics.size()) {
    Name hidden = decl.generics[arguments.size()].name;
    Name baseName = hidden.substr(0, hidden.rfind('.'));
    size_t base = std::ranges::find(decl.generics, baseName, &GenericParameter::name) - decl.generics.begin();
    const Type* element = elementOf(arguments[base]);
    arguments.push_back(element ? element : context.voidType);
  }
}

const Type* Declarations::resolveAlias(TypeAliasDecl& alias) {
  if (alias.type) return alias.type;
  Nesting nesting(dependencyDepth);
  if (alias.progress == Progress::Underway || dependencyDepth > longestDependencyChain) {
    diagnostics.error(alias.location, CircularAlias, alias.name, longestDependencyChain);
    return alias.type = context.errorType;
  }
  alias.progress = Progress::Underway;
  resolveGenerics(alias);
  if (NominalDecl* protocol = protocolMeantBy(&alias)) {
    if (index) indexTypeNames(*alias.aliased, alias);
    alias.type = context.nominal(protocol, {});
  } else {
    alias.type = alias.aliased ? resolveType(*alias.aliased, alias) : context.errorType;
  }
  alias.progress = Progress::Done;
  return alias.type;
}

const Type* Declarations::selfType(GenericDecl& owner, GenericDecl& inner) {
  NominalDecl* nominal = nominalOf(&owner);
  resolveGenerics(*nominal);
  resolveGenerics(inner);
  TypeList arguments = genericTypes(inner);
  arguments.resize(nominal->generics.size(), context.errorType);
  return isProtocol(nominal) && !arguments.empty() ? arguments[0] : context.nominal(nominal, arguments);
}

} // namespace talus::sema
