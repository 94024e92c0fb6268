// What a bare name stands for: a local, a member of the type around it, a top-level declaration, or a module.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NotAValue, "'{}' is a {}, not a value");
TALUS_DIAGNOSTIC(ReadBeforeDeclaration, "'{}' is read before the line that sets it");
TALUS_DIAGNOSTIC(FunctionReadsGlobalVariable, "a function cannot read the top-level 'var' '{}'; make it a 'let', or "
                                              "pass it as an argument");
TALUS_DIAGNOSTIC(AmbiguousGlobal, "both '{}' and '{}' have a '{}'; write the module's name before it");
TALUS_DIAGNOSTIC(InstanceMemberWithoutSelf, "'{}' belongs to an instance of '{}', and there is no 'self' here");
TALUS_DIAGNOSTIC(NotInModule, "the module '{}' has no public '{}'{}");
TALUS_DIAGNOSTIC(NoFunctionWithLabels, "no function '{}' has these labels");
TALUS_DIAGNOSTIC(ExplicitGenericArguments, "'{}' takes no arguments in '<…>'; those of a function are inferred");

/// `[[Double]]` or `[(Int, Double)]`, which the parser takes for literals, as a type. Null if it cannot be one.
TypeRepr* asWrittenType(const Expr& expr, Context& context) {
  if (const auto* name = expr.as<TypeNameExpr>()) return name->written;
  auto* written = context.make<TypeRepr>(expr.location);
  if (const auto* name = expr.as<NameExpr>()) {
    written->name = name->name;
    written->arguments = name->genericArguments;
  } else if (const auto* member = expr.as<MemberExpr>(); member && member->base) {
    written->name = member->name;
    written->arguments = member->genericArguments;
    if (!(written->base = asWrittenType(*member->base, context))) return nullptr;
  } else if (const auto* array = expr.as<ArrayExpr>(); array && array->elements.size() == 1) {
    written->kind = TypeRepr::Kind::Array;
    written->arguments = {asWrittenType(*array->elements[0], context)};
  } else if (const auto* tuple = expr.as<TupleExpr>()) {
    written->kind = TypeRepr::Kind::Tuple;
    for (const Argument& element : tuple->elements) {
      written->arguments.push_back(asWrittenType(*element.value, context));
      if (written->arguments.back()) written->arguments.back()->label = element.label;
    }
  } else {
    return nullptr;
  }
  return std::ranges::count(written->arguments, nullptr) == 0 ? written : nullptr;
}

} // namespace

Reference BodyChecker::reference(Expr* expr, Use use, const Type* expected) {
  if (expr->type) return {expr};
  Nesting nesting(depth, expr->is<MemberExpr>()), inExpression(expressionDepth);
  if (isTooDeep(expr->location)) return {errorExpr(expr->location)};
  if (auto* name = expr->as<NameExpr>()) return referenceName(*name, use, expected);
  if (auto* member = expr->as<MemberExpr>()) return referenceMember(*member, use, expected);
  if (expr->is<TypeNameExpr>() || (expr->is<ArrayExpr>() && use == Use::Callee))
    if (TypeRepr* written = asWrittenType(*expr, context)) return {.type = resolveType(*written)};
  return {check(expr, expected && leadingDot(*expr) ? expected : nullptr)};
}

Expr* BodyChecker::valueOf(Reference reference, Location location, const Type* expected) {
  if (reference.value) return reference.value;
  if (reference.module) return fail(location, NotAValue, reference.module->name, "module");
  if (!reference.type) return functionValue(reference.functions, expected);
  if (reference.type->hasError) return errorExpr(location);
  return fail(location, NotAValue, solver.describe(reference.type), "type");
}

void BodyChecker::addCandidate(Overloads& functions, FuncDecl& function, Nearness nearness, const Type* owner) {
  declarations.resolve(function);
  if (!function.isRequirement || function.name != hiddenRequirement)
    functions.candidates.push_back({&function, nearness, owner});
}

Overloads BodyChecker::findOperators(Name name, Location location) {
  Overloads functions{.name = name, .location = location, .ignoresLabels = true};
  for (const Found& found : names.lookUp(declarations.module, name))
    if (auto* function = found.decl->as<FuncDecl>()) addCandidate(functions, *function, found.nearness);
  // The requirement of `Equatable` is reached through the structural `==`, since not every such type has a witness.
  for (Decl* member : names.operatorMembers(name))
    if (isAccessible(*member) && member->parent != declarations.known.equatable)
      addCandidate(functions, member->cast<FuncDecl>(), names.nearnessOf(*member));
  return functions;
}

VarDecl* BodyChecker::findSelf() {
  auto found = locals.find("self");
  return found == locals.end() || found->second.empty() ? nullptr : found->second.back().decl->as<VarDecl>();
}

/// Functions of all levels are overloads of each other. A value hides all behind it, but not from a call if it is no
/// function itself: so `let norm = norm(x)` leaves `norm(y)` possible.
Reference BodyChecker::referenceName(NameExpr& name, Use use, const Type* expected) {
  if (isOperatorName(name.name)) return {.functions = findOperators(name.name, name.location)};
  const Type* wanted = use == Use::Value ? withoutOptional(expected) : nullptr;
  bool wantsFunction = use == Use::Callee || (wanted && wanted->is(TypeKind::Function));
  Overloads functions{name.name, name.location};
  if (auto local = referenceLocal(name, wantsFunction, functions)) return *local;
  if (const Type* parameter = declarations.findGenericParameter(name.name, *current.function))
    return {.type = parameter};
  if (auto member = referenceImplicitMember(name, wantsFunction ? Use::Callee : use, functions)) return *member;
  std::vector<Found> found = names.lookUp(declarations.module, name.name);
  if (auto topLevel = referenceTopLevel(found, wantsFunction, functions)) return *topLevel;
  if (!functions.candidates.empty()) {
    if (!name.genericArguments.empty()) return {fail(name.location, ExplicitGenericArguments, name.name)};
    return narrowedByLabels(std::move(functions), name.labels);
  }
  TypeRepr named{.location = name.location, .name = name.name, .arguments = name.genericArguments};
  if (const Type* type = declarations.findType(named, *current.function, opener())) return {.type = type};
  if (Module* home = names.findModule(declarations.module, name.name)) return {.module = home};

  // All that is left is a value that was passed over.
  if (auto local = referenceLocal(name, false, functions)) return *local;
  for (const Found& each : found)
    if (auto* variable = each.decl->as<VarDecl>()) return {readTopLevel(*variable, name.location)};
  if (GenericDecl* owner = ownerContext(*outermost); owner && !names.members(*nominalOf(owner), name.name).empty())
    return {fail(name.location, InstanceMemberWithoutSelf, name.name, owner->name)};
  declarations.reportUnknownName(name.name, name.location, *current.function,
                                 use == Use::Callee ? "function or type" : "variable or function", declared);
  return {errorExpr(name.location)};
}

std::optional<Reference> BodyChecker::referenceLocal(NameExpr& name, bool wantsFunction, Overloads& functions) {
  auto found = locals.find(name.name);
  if (found == locals.end()) return std::nullopt;
  // A function hides those with the same labels in the scopes around its own.
  std::map<std::string, size_t> innermostScopes;
  for (auto local = found->second.rbegin(); local != found->second.rend(); ++local) {
    if (auto* function = local->decl->as<FuncDecl>()) {
      if (innermostScopes.try_emplace(fullName(*function), local->scope).first->second == local->scope)
        addCandidate(functions, *function, Nearness::Local);
      continue;
    }
    auto& variable = local->decl->cast<VarDecl>();
    const Type* type = withoutOptional(variable.type);
    bool isCallable = type->is(TypeKind::Function) || type->hasError || solver.isUnknown(type);
    if (functions.candidates.empty() && (isCallable || !wantsFunction))
      return Reference{readLocal(variable, name.location)};
  }
  return std::nullopt;
}

std::optional<Reference> BodyChecker::referenceImplicitMember(NameExpr& name, Use use, Overloads& functions) {
  VarDecl* self = findSelf();
  for (Decl* decl = outermost; decl; decl = decl->parent) {
    if (!nominalOf(decl)) continue;
    const Type* type = declarations.selfType(*asGeneric(decl), *current.function);
    DeclList members = findMembers(type, name.name);
    std::erase_if(members, [&](const Decl* member) {
      return member->is<NominalDecl>() || member->is<TypeAliasDecl>() || !isAccessible(*member) ||
             (!self && !isOnType(member));
    });
    if (!std::ranges::all_of(members, isOnType)) std::erase_if(members, isOnType);
    Expr* base = members.empty() || isOnType(members[0]) ? nullptr : readLocal(*self, name.location);
    self = nullptr;
    if (members.empty()) continue;
    MemberExpr member;
    member.location = name.location;
    member.name = name.name;
    std::optional<Reference> found = pickMember(members, type, base, member, use);
    if (!found) continue;
    if (found->value) {
      bool isCallable = withoutOptional(found->value->type)->is(TypeKind::Function);
      bool hasRival = !functions.candidates.empty() ||
                      (use == Use::Callee && !isCallable && !names.lookUp(declarations.module, name.name).empty());
      if (!hasRival) return found;
      continue;
    }
    functions.base = base;
    functions.candidates.insert(functions.candidates.end(), found->functions.candidates.begin(),
                                found->functions.candidates.end());
    break;
  }
  return std::nullopt;
}

std::optional<Reference> BodyChecker::referenceTopLevel(const std::vector<Found>& found, bool wantsFunction,
                                                        Overloads& functions) {
  for (auto each = found.begin(); each != found.end(); ++each) {
    if (auto* function = each->decl->as<FuncDecl>()) {
      addCandidate(functions, *function, each->nearness);
      continue;
    }
    bool isHidden = std::ranges::any_of(functions.candidates, [&](const Candidate& candidate) {
      return candidate.owner || candidate.nearness < each->nearness;
    });
    if (isHidden) continue;
    if (auto* property = each->decl->as<PropertyDecl>())
      return Reference{accessProperty(*property, nullptr, nullptr, functions.location)};
    auto* variable = each->decl->as<VarDecl>();
    if (!variable) break;
    if (variable->module->isInterface) declarations.resolve(*variable);
    if (!variable->type || (wantsFunction && !withoutOptional(variable->type)->is(TypeKind::Function))) continue;
    if (auto next = each + 1; next != found.end() && next->nearness == Nearness::Import &&
                              each->nearness == Nearness::Import && next->decl->is<VarDecl>())
      return Reference{
          fail(functions.location, AmbiguousGlobal, variable->module->name, next->decl->module->name, variable->name)};
    return Reference{readTopLevel(*variable, functions.location)};
  }
  return std::nullopt;
}

Reference BodyChecker::referenceInModule(Module& home, MemberExpr& member, Use use) {
  std::vector<Found> found;
  for (Decl* decl : names.topLevel(home, member.name))
    if (isAccessible(*decl)) found.push_back({decl, Nearness::OwnModule});
  Overloads functions{member.name, member.location};
  if (auto value = referenceTopLevel(found, use == Use::Callee, functions)) return *value;
  if (!functions.candidates.empty()) return narrowedByLabels(std::move(functions), member.labels);
  TypeRepr named{.location = member.location, .name = member.name, .arguments = member.genericArguments};
  if (const Type* type = declarations.findModuleType(home, named, *current.function, opener())) return {.type = type};
  if (!found.empty() && found[0].decl->is<VarDecl>())
    return {readTopLevel(found[0].decl->cast<VarDecl>(), member.location)};
  Suggester suggester(member.name);
  for (const Decl* decl : names.declarations[&home])
    if (!decl->parent) suggester.consider(decl->name);
  return {fail(member.location, NotInModule, home.name, member.name, suggester.hint())};
}

Reference BodyChecker::narrowedByLabels(Overloads functions, const std::vector<Name>& labels) {
  if (labels.empty()) return {.functions = std::move(functions)};
  std::erase_if(functions.candidates, [&](const Candidate& candidate) {
    return !std::ranges::equal(labels, candidate.function->parameters, {}, {}, &VarDecl::label);
  });
  if (functions.candidates.empty()) return {fail(functions.location, NoFunctionWithLabels, functions.name)};
  functions.ignoresLabels = true;
  return {.functions = std::move(functions)};
}

Expr* BodyChecker::readLocal(VarDecl& variable, Location location) {
  if (variable.parent == current.function || !(variable.isMutable || variable.isInout)) return read(variable, location);
  auto* capturer = current.function;
  while (capturer->parent != variable.parent) capturer = &capturer->parent->cast<FuncDecl>();
  if (capturer->role == FuncRole::Closure) return read(variable, location);

  auto found = std::ranges::find(capturer->snapshots, &variable, &VarDecl::snapshotOf);
  if (found != capturer->snapshots.end()) return read(**found, location);
  VarDecl* snapshot = makeTemporary(variable.type, capturer->location);
  snapshot->name = variable.name;
  snapshot->parent = variable.parent;
  snapshot->snapshotOf = &variable;
  capturer->snapshots.push_back(snapshot);
  return read(*snapshot, location);
}

Expr* BodyChecker::readTopLevel(VarDecl& variable, Location location) {
  if (variable.module->isInterface) {
    declarations.resolve(variable);
    return read(variable, location);
  }
  if (outermost->role != FuncRole::Main && variable.isMutable)
    return fail(location, FunctionReadsGlobalVariable, variable.name);
  if (!variable.type) return fail(location, ReadBeforeDeclaration, variable.name);
  if (outermost->role == FuncRole::Main) return readLocal(variable, location);
  variable.isGlobal = true;
  return read(variable, location);
}

} // namespace talus::sema
