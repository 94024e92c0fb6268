#include "frontend/sema/decls/Attributes.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(UnknownAttribute, "there is no attribute '@{}'{}");
TALUS_DIAGNOSTIC(LibraryAttribute, "'@{}' is only for the standard library");
TALUS_DIAGNOSTIC(MisplacedAttribute, "'@{}' can stand only on {}");
TALUS_DIAGNOSTIC(AttributeForm, "write this attribute as '@{}{}'");
TALUS_DIAGNOSTIC(MalformedCSymbol, "the symbol of a C function is made of letters, digits and '_'");

enum class Target : uint8_t { Code, CodeOrProperty, Function, StoredProperty, Loop, Test, Import, Anything };

struct AttributeKind {
  Name name;
  Target target;
  bool FuncDecl::* functionFlag = nullptr;
  bool PropertyDecl::* propertyFlag = nullptr;
  Name FuncDecl::* text = nullptr;
};

constexpr AttributeKind attributeKinds[] = {
    {"differentiable", Target::CodeOrProperty},
    {"derivative", Target::Function},
    {"inlinable", Target::Code, &FuncDecl::travels},
    {"recompute", Target::Code, &FuncDecl::isRecomputed},
    {"reassociate", Target::Code, &FuncDecl::isReassociated},
    {"extern", Target::Function, &FuncDecl::isExternC},
    {"noDerivative", Target::StoredProperty, nullptr, &PropertyDecl::isNoDerivative},
    {"checkpoint", Target::Loop},
    {"Test", Target::Test},
    {"testable", Target::Import},
    {"_testable", Target::Anything},
    {"_shape", Target::StoredProperty, nullptr, &PropertyDecl::isShape},
    {"_transparent", Target::Code, &FuncDecl::isTransparent},
    {"_pure", Target::Code, &FuncDecl::isPure},
    {"_disfavored", Target::Code, &FuncDecl::isDisfavored},
    {"_neverInline", Target::Function},
    {"_prebuilt", Target::Function},
    {"_yielding", Target::Anything},
    {"_elementwise", Target::Function, &FuncDecl::isElementwise},
    {"_describing", Target::Function, &FuncDecl::describesArguments},
    {"_builtin", Target::Code, nullptr, nullptr, &FuncDecl::builtin},
    {"_runtime", Target::Code, nullptr, nullptr, &FuncDecl::runtimeName},
    // These mean something in Swift, and nothing here.
    {"discardableResult", Target::Function},
    {"inline", Target::Code},
    {"usableFromInline", Target::Anything},
    {"frozen", Target::Anything},
};

const AttributeKind* findKind(Name name) {
  const AttributeKind* found = std::ranges::find(attributeKinds, name, &AttributeKind::name);
  return found == std::end(attributeKinds) ? nullptr : found;
}

bool canBeTest(const Decl& decl) {
  const auto* function = decl.as<FuncDecl>();
  return function && !decl.parent && function->parameters.empty() && function->ownGenerics.empty() &&
         !function->resultAnnotation;
}

/// Empty if `decl` is such a target; else what would be.
std::string_view unmetTarget(Target target, const Decl& decl) {
  const auto* property = decl.as<PropertyDecl>();
  switch (target) {
  case Target::Code:
    return decl.is<FuncDecl>() || (property && property->getter) ? "" : "a function, computed property or subscript";
  case Target::CodeOrProperty: return decl.is<FuncDecl>() || property ? "" : "a function, property or subscript";
  case Target::Function: return decl.is<FuncDecl>() ? "" : "a function";
  case Target::StoredProperty: return property && !property->getter ? "" : "a stored property";
  case Target::Loop: return "a loop";
  case Target::Test: return canBeTest(decl) ? "" : "a top-level function with no parameters and no result";
  case Target::Import: return "an import";
  case Target::Anything: break;
  }
  return "";
}

const StringExpr* textOf(const Attribute& attribute) {
  return attribute.arguments.size() == 1 ? attribute.arguments[0].value->as<StringExpr>() : nullptr;
}

void checkExternForm(const Attribute& attribute, Diagnostics& diagnostics) {
  const std::vector<Argument>& arguments = attribute.arguments;
  const NameExpr* language = arguments.empty() ? nullptr : arguments[0].value->as<NameExpr>();
  const StringExpr* symbol = arguments.size() == 2 ? arguments[1].value->as<StringExpr>() : nullptr;
  if (!language || language->name != "c" || (arguments.size() > 1 && !symbol))
    return diagnostics.error(attribute.location, AttributeForm, "extern", "(c)' or '@extern(c, \"symbol\")");
  auto fits = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter >= 0x80; };
  if (symbol && (symbol->value.empty() || !std::ranges::all_of(symbol->value, fits)))
    diagnostics.error(symbol->location, MalformedCSymbol);
}

void checkForm(const Attribute& attribute, const AttributeKind& kind, Diagnostics& diagnostics) {
  if (kind.text) {
    if (!textOf(attribute)) diagnostics.error(attribute.location, AttributeForm, kind.name, "(\"…\")");
  } else if (kind.name == "extern") {
    checkExternForm(attribute, diagnostics);
  } else if ((kind.functionFlag || kind.propertyFlag || kind.target == Target::Test) && !attribute.arguments.empty()) {
    diagnostics.error(attribute.location, AttributeForm, kind.name, "");
  }
}

void check(const Attribute& attribute, const Decl& decl, Diagnostics& diagnostics) {
  const AttributeKind* kind = findKind(attribute.name);
  if (!kind) {
    Suggester suggester(attribute.name);
    for (const AttributeKind& each : attributeKinds) suggester.consider(each.name);
    return diagnostics.error(attribute.location, UnknownAttribute, attribute.name, suggester.hint());
  }
  // One with no location is the compiler's own.
  if (kind->name[0] == '_' && attribute.location && !decl.module->isCore() && !decl.module->isLibrary &&
      !decl.module->isInterface)
    return diagnostics.error(attribute.location, LibraryAttribute, kind->name);
  if (std::string_view needed = unmetTarget(kind->target, decl); !needed.empty())
    return diagnostics.error(attribute.location, MisplacedAttribute, kind->name, needed);
  checkForm(attribute, *kind, diagnostics);
}

} // namespace

std::vector<Name> attributeNames() {
  std::vector<Name> names;
  for (const AttributeKind& kind : attributeKinds)
    if (!kind.name.starts_with('_')) names.push_back(kind.name);
  return names;
}

std::vector<const Attribute*> attributesOf(const FuncDecl& function) {
  std::vector<const Attribute*> all;
  if (function.role == FuncRole::Getter || function.role == FuncRole::Setter)
    for (const Attribute& attribute : function.parent->attributes) all.push_back(&attribute);
  for (const Attribute& attribute : function.attributes) all.push_back(&attribute);
  return all;
}

void applyAttributes(Decl& decl, Declarations& declarations) {
  for (const Attribute& attribute : decl.attributes) check(attribute, decl, declarations.diagnostics);
  if (auto* property = decl.as<PropertyDecl>()) {
    for (const Attribute& attribute : decl.attributes)
      if (const AttributeKind* kind = findKind(attribute.name); kind && kind->propertyFlag)
        property->*kind->propertyFlag = true;
  } else if (auto* function = decl.as<FuncDecl>()) {
    for (const Attribute* attribute : attributesOf(*function)) {
      const AttributeKind* kind = findKind(attribute->name);
      if (kind && kind->functionFlag) function->*kind->functionFlag = true;
      if (kind && kind->text && textOf(*attribute)) function->*kind->text = textOf(*attribute)->value;
    }
  }
}

} // namespace talus::sema
