#include "frontend/sema/decls/Declarations.h"

#include "frontend/sema/decls/Attributes.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(CannotExtend, "'{}' cannot be extended; only a struct, enum, protocol or built-in type can");
TALUS_DIAGNOSTIC(CircularProperty,
                 "the type of '{}' depends on itself, or on a chain of more than {} others; write it out");
TALUS_DIAGNOSTIC(PropertyNeedsType, "'{}' needs a type or a value");

bool takesFunction(const FuncDecl& function) {
  return std::ranges::any_of(function.parameters, [](const VarDecl* each) { return isFunctionLike(*each->type); });
}

/// Turns `extension [Double]` into `extension Array where Element == Double`; likewise for `T?` and `Name<T>`.
void requireArguments(ExtensionDecl& extension, const TypeRepr& extended, Context& context) {
  const std::vector<GenericParameter>& parameters = extension.nominal->ownGenerics;
  for (size_t i = 0; i < std::min(extended.arguments.size(), parameters.size()); ++i) {
    auto* subject = context.make<TypeRepr>(extended.location);
    subject->name = parameters[i].name;
    extension.requirements.push_back({subject, extended.arguments[i], true});
  }
}

} // namespace

Declarations::Declarations(Module& module, Context& context, const InterfaceLoader& loader, BodyCheck checkBody,
                           Diagnostics& diagnostics, Index* index)
    : module(module), context(context), diagnostics(diagnostics), index(index), names(module, context, loader),
      checkBody(checkBody) {
  auto find = [&](const library::Declaration& wanted) {
    const DeclList& decls = names.topLevel(*names.core, wanted.name);
    if (decls.empty() || !decls[0]->is<NominalDecl>())
      internalError(
          format("the standard library lacks '{}', which the compiler needs: {}", wanted.path, wanted.reason));
    return &decls[0]->cast<NominalDecl>();
  };
  known = {find(library::optional),       find(library::numeric),     find(library::real),
           find(library::differentiable), find(library::tangent),     find(library::equatable),
           find(library::sequence),       find(library::describable), find(library::integerLiteral),
           find(library::floatLiteral),   find(library::additive),    find(library::field),
           find(library::fixedTangent)};

  bindExtensions();
}

void Declarations::bindExtensions() {
  // By index, since a misplaced extension inside another makes the list grow.
  for (size_t i = 0; i < names.extensions.size(); ++i) {
    ExtensionDecl& extension = *names.extensions[i];
    const TypeRepr* extended = extension.extended;
    Decl* decl = findTypeDecl(*extended, extension);
    if (index && extension.module == &module) indexTypeNames(*extended, extension);
    for (unsigned hops = 0; decl && decl->is<TypeAliasDecl>() && hops < longestDependencyChain; ++hops) {
      if (!decl->cast<TypeAliasDecl>().aliased) break;
      extended = decl->cast<TypeAliasDecl>().aliased;
      decl = findTypeDecl(*extended, *decl);
    }
    if (decl && decl->is<NominalDecl>()) {
      extension.nominal = &decl->cast<NominalDecl>();
      extension.name = decl->name;
      requireArguments(extension, *extended, context);
      names.addExtension(extension);
    } else if (extended->kind == TypeRepr::Kind::Named && !extended->base) {
      reportUnknownName(extended->name, extended->location, extension, "type");
    } else {
      diagnostics.error(extended->location, CannotExtend, extended->name.empty() ? "(…)" : extended->name);
    }
  }
}

const Type* Declarations::typeOf(const FuncDecl& function) {
  TypeList parameters;
  std::vector<bool> inouts;
  for (const VarDecl* parameter : function.parameters) {
    parameters.push_back(parameter->type);
    inouts.push_back(parameter->isInout);
  }
  return context.function(parameters, function.result, inouts);
}

FuncDecl* Declarations::makeFunction(FuncRole role, Name name, Decl& parent) {
  auto* function = context.make<FuncDecl>(parent.location);
  function->role = role;
  function->name = name;
  function->module = parent.module;
  function->parent = &parent;
  function->access = parent.access;
  function->progress = Progress::Done;
  resolveGenerics(*function);
  return function;
}

VarDecl* Declarations::makeParameter(FuncDecl& function, Name label, Name name, const Type* type) {
  auto* parameter = context.make<VarDecl>(function.location);
  parameter->label = label;
  parameter->name = name;
  parameter->type = type;
  parameter->module = function.module;
  parameter->parent = &function;
  parameter->isParameter = true;
  return parameter;
}

BlockStmt* Declarations::bodyReturning(Expr* value) {
  auto* result = context.make<ReturnStmt>(value->location);
  result->value = value;
  auto* body = context.make<BlockStmt>(value->location);
  body->end = value->location;
  body->statements = {result};
  return body;
}

void Declarations::resolve(FuncDecl& function) {
  if (function.progress != Progress::NotStarted) return;
  auto* property = function.parent ? function.parent->as<PropertyDecl>() : nullptr;
  if (property && property->progress == Progress::NotStarted) return resolve(*property);
  function.progress = Progress::Done;
  resolvedFunctions.push_back(&function);
  resolveGenerics(function);
  applyAttributes(function, *this);
  if (property)
    resolveAccessor(function, *property);
  else if (function.resultAnnotation)
    function.result = resolveType(*function.resultAnnotation, function);
  else
    function.result = context.voidType;
  resolveParameters(function);
  addSelf(function);
  function.isRequirement = isProtocol(ownerOf(function)) && ownerContext(function)->is<NominalDecl>();
  function.travels |= function.isTransparent || !function.generics.empty() || takesFunction(function);
}

void Declarations::resolveParameters(FuncDecl& function) {
  for (VarDecl* parameter : function.parameters) {
    parameter->module = function.module;
    parameter->parent = &function;
    parameter->isParameter = true;
    if (!parameter->type)
      parameter->type = parameter->annotation ? resolveType(*parameter->annotation, function) : context.errorType;
    if (parameter->isVariadic) parameter->type = context.arrayOf(parameter->type);
    if (parameter->defaultValue) addDefaultFunction(*parameter, parameter->name, function);
  }
}

void Declarations::addDefaultFunction(VarDecl& parameter, Name name, Decl& parent) {
  FuncDecl* provider = parameter.defaultFunction = makeFunction(FuncRole::DefaultValue, name, parent);
  provider->location = parameter.location;
  provider->result = parameter.type;
  provider->travels = provider->isTransparent = true;
  if (!parent.module->isInterface) provider->body = bodyReturning(parameter.defaultValue);
  resolvedFunctions.push_back(provider);
}

void Declarations::resolveAccessor(FuncDecl& accessor, PropertyDecl& property) {
  bool isSetter = &accessor == property.setter;
  accessor.result = isSetter ? context.voidType : property.type;
  if (isSetter) {
    accessor.isMutating = ownerOf(property) && !property.isStatic;
    accessor.parameters.resize(std::min<size_t>(accessor.parameters.size(), 1));
    if (accessor.parameters.empty()) accessor.parameters = {makeParameter(accessor, "", "newValue", nullptr)};
    accessor.parameters[0]->type = property.type;
    accessor.parameters[0]->label = {};
  }
  std::vector<VarDecl*> indices;
  for (const VarDecl* index : property.indices) {
    indices.push_back(context.make<VarDecl>());
    *indices.back() = *index;
    if (isSetter) indices.back()->defaultValue = nullptr;
  }
  accessor.parameters.insert(accessor.parameters.begin(), indices.begin(), indices.end());
}

void Declarations::addSelf(FuncDecl& function) {
  GenericDecl* owner = ownerContext(function);
  if (!owner) return;
  const Type* type = selfType(*owner, function);
  if (function.role == FuncRole::Initializer) {
    function.instance = makeParameter(function, "", "self", type);
    function.instance->isParameter = false;
    function.instance->isMutable = true;
    function.result = function.isFailable ? optionalOf(type) : type;
  } else if (!function.isStatic) {
    function.self = makeParameter(function, "", "self", type);
    function.self->isInout = function.isMutating;
  }
}

void Declarations::resolve(PropertyDecl& property) {
  if (property.progress == Progress::Done || property.type) return;
  Nesting nesting(dependencyDepth);
  if (property.progress == Progress::Underway || dependencyDepth > longestDependencyChain) {
    diagnostics.error(property.location, CircularProperty, property.name, longestDependencyChain);
    property.type = context.errorType;
    return;
  }
  property.progress = Progress::Underway;
  resolveGenerics(property);
  applyAttributes(property, *this);
  if (property.annotation) property.type = resolveType(*property.annotation, property);
  if (!property.annotation && !property.initialValue) {
    diagnostics.error(property.location, PropertyNeedsType, property.name);
    property.type = context.errorType;
  }
  addInitialValue(property);
  for (FuncDecl* accessor : {property.getter, property.setter})
    if (accessor) resolve(*accessor);
  property.progress = Progress::Done;
}

void Declarations::addInitialValue(PropertyDecl& property) {
  bool startsAsNil = !property.getter && property.isMutable && property.type && property.type->isOptional();
  if (startsAsNil && !property.initialValue) property.initialValue = context.make<NilExpr>(property.location);
  if (!property.initialValue) return;
  FuncDecl* provider = property.getter;
  if (provider) {
    resolve(*provider);
  } else {
    provider = property.defaultFunction = makeFunction(FuncRole::DefaultValue, property.name, property);
    provider->access = ownerOf(property) ? ownerOf(property)->access : property.access;
    provider->travels = true;
    provider->result = property.type;
    resolvedFunctions.push_back(provider);
  }
  if (property.module->isInterface) return;
  provider->body = bodyReturning(property.initialValue);
  if (property.type) return;
  checkBody(*provider, *this, diagnostics);
  if (!property.type) property.type = provider->result;
}

void Declarations::resolve(CaseDecl& enumCase) {
  if (enumCase.progress != Progress::NotStarted) return;
  enumCase.progress = Progress::Done;
  for (size_t i = 0; i < enumCase.payload.size(); ++i) {
    VarDecl& value = *enumCase.payload[i];
    value.type = resolveType(*value.annotation, *enumCase.parent);
    if (value.defaultValue) addDefaultFunction(value, intern(format("{}.{}", enumCase.name, i)), *enumCase.parent);
  }
}

void Declarations::resolve(VarDecl& importedGlobal) {
  if (importedGlobal.type) return;
  importedGlobal.type =
      importedGlobal.annotation ? resolveType(*importedGlobal.annotation, importedGlobal) : context.errorType;
}

void Declarations::complete(NominalDecl& nominal) {
  resolveGenerics(nominal);
  for (PropertyDecl* field : nominal.fields) resolve(*field);
  for (CaseDecl* enumCase : nominal.cases) resolve(*enumCase);
  nominal.isDifferentiable =
      std::ranges::count(declaredConformances(nominal), known.differentiable, &DeclaredConformance::protocol) != 0;
}

FuncDecl* Declarations::constructorOf(const Type* type, CaseDecl* enumCase) {
  NominalDecl* nominal = shapeOf(type);
  bool isTangent = type->is(TypeKind::Tangent);
  if (!enumCase && !isStruct(nominal)) return nullptr;
  if (!isTangent) type = selfType(*nominal, *nominal);
  if (auto found = constructors.find({type, enumCase}); found != constructors.end()) return found->second;

  auto isInitializer = [](const Decl* member) { return member->name == "init"; };
  // The tangent of `Box<T>` has a field for a `T` only if that is differentiable. While this is open, so are the
  // parameters of the tangent's initializer.
  auto isUncertain = [&](const Part& part) { return part.type->hasParameter && !isDifferentiable(part.type); };
  if (!enumCase && (isTangent ? std::ranges::any_of(partsOf(type->arguments[0]), isUncertain)
                              : std::ranges::any_of(nominal->members, isInitializer)))
    return constructors[{type, enumCase}] = nullptr;
  FuncDecl* function = makeFunction(FuncRole::Initializer, enumCase ? enumCase->name : "init", *nominal);
  function->access = std::max(nominal->access, Access::Internal);
  function->result = type;
  if (isTangent) function->generics.clear();
  for (const Part& part : partsOf(type, enumCase)) {
    auto* field = part.decl->as<PropertyDecl>();
    if (field && field->access != Access::Public) function->access = Access::Internal;
    if (field && !isTangent && field->defaultFunction && !field->isMutable) continue;
    function->parameters.push_back(makeParameter(*function, part.label, part.label, part.type));
    if (!isTangent)
      function->parameters.back()->defaultFunction =
          field ? field->defaultFunction : part.decl->cast<VarDecl>().defaultFunction;
  }
  constructed[function] = enumCase ? static_cast<Decl*>(enumCase) : nominal;
  return constructors[{type, enumCase}] = function;
}

Decl* Declarations::constructedBy(const FuncDecl& function) const {
  if (function.role != FuncRole::Initializer) return nullptr;
  auto found = constructed.find(&function);
  return found == constructed.end() ? nullptr : found->second;
}

} // namespace talus::sema
