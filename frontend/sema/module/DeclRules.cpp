#include "frontend/sema/module/DeclRules.h"

#include "frontend/sema/decls/Attributes.h"
#include "frontend/sema/module/CFunctionRules.h"
#include "frontend/sema/module/Witnesses.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(Redeclaration, "'{}' is already declared");
TALUS_DIAGNOSTIC(MissingBody, "'{}' needs a body");
TALUS_DIAGNOSTIC(UnexpectedBody, "'{}' cannot have a body, since it is {}");
TALUS_DIAGNOSTIC(MisplacedMember, "{} can stand only in {}");
TALUS_DIAGNOSTIC(OperatorForm, "the operator '{}' must be a top-level or 'static' function of one or two parameters");
TALUS_DIAGNOSTIC(OperatorNotOverloadable, "the operator '{}' cannot be overloaded");
TALUS_DIAGNOSTIC(GlobalMutableState, "Talus has no global mutable state, so '{}' must be a 'let'{}");
TALUS_DIAGNOSTIC(ConstantNeedsValue, "the constant '{}' needs its value here");
TALUS_DIAGNOSTIC(AssociatedType, "Talus does not support associated types; make the conforming types generic");
TALUS_DIAGNOSTIC(GenericProtocol, "a protocol cannot have generic parameters, or stand in another type");
TALUS_DIAGNOSTIC(InfiniteType, "'{}' holds itself, so it would have no end; {}");
TALUS_DIAGNOSTIC(PropertyNotDifferentiable, "'{}' cannot be '@differentiable', since {}");
TALUS_DIAGNOSTIC(OwnTangentVector,
                 "Talus does not support a hand-written 'TangentVector'; it is derived from the stored properties");
TALUS_DIAGNOSTIC(SilentlyLeftOut, "'{}' is left out of derivatives, since '{}' is not 'Differentiable'; make it so, or "
                                  "mark the property '@noDerivative'");
TALUS_DIAGNOSTIC(RawValue, "Talus does not support raw values; use a computed property with a 'switch'");

/// Derivatives pass through any stored property that can carry them, so the attribute only has that checked.
void checkDifferentiableStorage(const PropertyDecl& property, Declarations& declarations) {
  auto attribute = std::ranges::find(property.attributes, "differentiable", &Attribute::name);
  if (property.getter || attribute == property.attributes.end() || !ownerOf(property)) return;
  std::string cause;
  if (property.isNoDerivative) cause = "it is '@noDerivative'";
  for (const Type* type : {declarations.selfType(*ownerOf(property), *ownerOf(property)), property.type})
    if (!declarations.isDifferentiable(type)) cause = format("'{}' is not 'Differentiable'", *type);
  if (!cause.empty())
    declarations.diagnostics.error(attribute->location, PropertyNotDifferentiable, property.name, cause);
}

void checkProperty(PropertyDecl& property, Declarations& declarations) {
  Diagnostics& diagnostics = declarations.diagnostics;
  declarations.resolve(property);
  checkDifferentiableStorage(property, declarations);
  bool isInProtocol = property.parent && isProtocol(property.parent->as<NominalDecl>());
  bool isStoredStatic = property.isStatic && !isInProtocol && (property.initialValue || !property.getter->body);
  if (property.isSubscript && !ownerOf(property))
    diagnostics.error(property.location, MisplacedMember, "a subscript", "a type");
  else if (!property.getter && !isStruct(property.parent ? property.parent->as<NominalDecl>() : nullptr))
    diagnostics.error(property.location, MisplacedMember, "a stored property", "a struct's own declaration");
  else if ((isStoredStatic && property.isMutable && property.initialValue) ||
           (property.setter && !property.setter->self))
    diagnostics.error(property.location, GlobalMutableState, property.name, "");
}

/// Whether a value of `type` holds a `nominal` directly, and not through an array, a function or an `indirect` case.
bool holds(const Type* type, const NominalDecl& nominal, Declarations& declarations) {
  constexpr size_t mostTypesVisited = 2000;
  TypeList pending{type};
  std::unordered_set<const Type*> seen;
  while (!pending.empty() && seen.size() < mostTypesVisited) {
    type = pending.back();
    pending.pop_back();
    if (type->is(TypeKind::Tuple) || type->is(TypeKind::Tangent))
      std::ranges::copy(type->arguments, back_inserter(pending));
    if (!type->is(TypeKind::Nominal)) continue;
    if (type->decl == &nominal && !seen.empty()) return true;
    if (!seen.insert(type).second) continue;
    for (const Part& part : declarations.partsOf(type)) pending.push_back(part.type);
    for (CaseDecl* enumCase : type->decl->cases) {
      if (enumCase->isIndirect) continue;
      for (const Part& part : declarations.partsOf(type, enumCase)) pending.push_back(part.type);
    }
  }
  return false;
}

/// A struct of numbers inside a differentiable one was most likely meant to be differentiable too.
void warnIfLeftOut(const PropertyDecl& field, Declarations& declarations) {
  const Type* type = field.type;
  while (type->is(TypeKind::Array) || type->isOptional()) type = type->arguments[0];
  if (field.isNoDerivative || !isStruct(type->decl) || type->decl->module->isCore() ||
      declarations.isDifferentiable(type))
    return;
  if (std::ranges::any_of(declarations.partsOf(type),
                          [&](const Part& part) { return declarations.isDifferentiable(part.type); }))
    declarations.diagnostics.warning(field.location, SilentlyLeftOut, field.name, *type);
}

void checkTangent(NominalDecl& nominal, Declarations& declarations) {
  for (const PropertyDecl* field : nominal.fields) warnIfLeftOut(*field, declarations);
  const Type* tangent = declarations.tangentOf(declarations.selfType(nominal, nominal));
  for (Decl* written : declarations.names.members(nominal, "TangentVector"))
    if (auto* alias = written->as<TypeAliasDecl>(); !alias || declarations.resolveAlias(*alias) != tangent)
      declarations.diagnostics.error(written->location, OwnTangentVector);
}

void checkNominal(NominalDecl& nominal, Declarations& declarations) {
  declarations.complete(nominal);
  if (isProtocol(&nominal)) {
    if (!nominal.ownGenerics.empty() || nominal.parent)
      declarations.diagnostics.error(nominal.location, GenericProtocol);
    return;
  }
  if (holds(declarations.selfType(nominal, nominal), nominal, declarations))
    declarations.diagnostics.error(nominal.location, InfiniteType, nominal.name,
                                   isEnum(&nominal) ? "mark it 'indirect'" : "hold it in an array");
  if (nominal.isDifferentiable) checkTangent(nominal, declarations);
  checkConformances(nominal, declarations);
}

/// Reports a name that is declared twice. Functions and subscripts may be overloaded, so Symbols.cpp compares those.
void checkUnique(const Decl& decl, Declarations& declarations) {
  auto isSingular = [](const Decl* each) {
    return !each->is<FuncDecl>() && !each->is<ExtensionDecl>() && each->name != "subscript" &&
           !(each->parent && each->parent->is<ExtensionDecl>() && !asGeneric(each->parent)->requirements.empty());
  };
  if (!isSingular(&decl) || (decl.parent && decl.parent->is<FuncDecl>())) return;
  const Names& names = declarations.names;
  for (const Decl* other :
       ownerOf(decl) ? names.members(*ownerOf(decl), decl.name) : names.topLevel(*decl.module, decl.name)) {
    if (other == &decl) return;
    bool isDefault = isProtocol(ownerOf(decl)) && other->parent->kind != decl.parent->kind;
    // Two top-level variables are reported as they are declared.
    if (isSingular(other) && !isDefault && other->module == decl.module && other->isStatic == decl.isStatic &&
        !(other->is<VarDecl>() && decl.is<VarDecl>()))
      return declarations.diagnostics.error(decl.location, Redeclaration, decl.name);
  }
}

} // namespace

void checkFunctionForm(FuncDecl& function, Diagnostics& diagnostics) {
  Location location = function.location;
  std::string_view bodiless = function.isRequirement ? "a protocol's requirement; give a default in an extension"
                              : function.isExternC   ? "a C function"
                              : !function.builtin.empty() || !function.runtimeName.empty() ? "built in"
                                                                                           : "";
  if (function.body && !bodiless.empty()) diagnostics.error(location, UnexpectedBody, function.name, bodiless);
  if (!function.body && bodiless.empty()) diagnostics.error(location, MissingBody, function.name);
  if (function.isExternC && function.parent)
    diagnostics.error(location, MisplacedMember, "a C function", "a file's top level");
  else if (function.isExternC)
    checkCTypes(function, diagnostics);
  if (function.role == FuncRole::Initializer && !ownerOf(function))
    diagnostics.error(location, MisplacedMember, "an initializer", "a type");

  if (function.isMutating && (!function.self || function.role == FuncRole::Getter))
    diagnostics.error(location, MisplacedMember, "'mutating'", "front of an instance method");
  if (!isOperatorName(function.name) || function.role != FuncRole::Function) return;
  if (function.self || function.isLocal || function.parameters.empty() || function.parameters.size() > 2)
    diagnostics.error(location, OperatorForm, function.name);
  bool isProvided = function.name == "&&" || function.name == "||" || function.name == "??";
  if (isProvided) diagnostics.error(location, OperatorNotOverloadable, function.name);
}

void checkDeclaration(Decl& decl, Declarations& declarations) {
  Diagnostics& diagnostics = declarations.diagnostics;
  checkUnique(decl, declarations);
  if (!decl.is<FuncDecl>() && !decl.is<PropertyDecl>()) applyAttributes(decl, declarations);
  switch (decl.kind) {
  case DeclKind::Import: return diagnostics.error(decl.location, MisplacedMember, "'import'", "a file's top level");
  case DeclKind::Var:
    if (decl.module->isMain) return;
    if (decl.cast<VarDecl>().isMutable)
      diagnostics.error(decl.location, GlobalMutableState, decl.name, " in a module that is imported");
    else if (decl.progress != Progress::Done)
      diagnostics.error(decl.location, ConstantNeedsValue, decl.name);
    return;
  case DeclKind::Func: return declarations.resolve(decl.cast<FuncDecl>());
  case DeclKind::Property: return checkProperty(decl.cast<PropertyDecl>(), declarations);
  case DeclKind::Case:
    if (!decl.parent || !isEnum(decl.parent->as<NominalDecl>()))
      return diagnostics.error(decl.location, MisplacedMember, "a case", "an enum's own declaration");
    // In `enum E: Int { case a = 1 }`, the `Int` has been reported already, and is missing from `protocols`.
    if (auto& owner = decl.parent->cast<NominalDecl>();
        decl.cast<CaseDecl>().rawValue && owner.inherited.size() == owner.protocols.size())
      diagnostics.error(decl.location, RawValue);
    return;
  case DeclKind::Nominal: return checkNominal(decl.cast<NominalDecl>(), declarations);
  case DeclKind::Extension: {
    auto& extension = decl.cast<ExtensionDecl>();
    if (decl.parent) diagnostics.error(decl.location, MisplacedMember, "an extension", "a file's top level");
    if (!extension.nominal) return;
    declarations.resolveGenerics(extension);
    if (isProtocol(extension.nominal) && !extension.inherited.empty())
      diagnostics.error(decl.location, MisplacedMember, "what a protocol inherits", "its own declaration");
    return checkConformances(extension, declarations);
  }
  case DeclKind::TypeAlias:
    if (decl.cast<TypeAliasDecl>().aliased)
      declarations.resolveAlias(decl.cast<TypeAliasDecl>());
    else if (!decl.module->isCore())
      diagnostics.error(decl.location, AssociatedType);
    return;
  }
}

} // namespace talus::sema
