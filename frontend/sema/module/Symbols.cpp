// A symbol is the module, the owner and the name with its labels, as in `Shapes.Circle.scaled(by:)`. Only if another
// function has all these too, the signature follows: `Shapes.area(_:)(Circle)->Double`. An importer must arrive at the
// same symbol and sees only public functions, so only they count as overloads of a public one.
// A function that is `@_yielding` always has its signature, and counts as no overload: adding one renames nothing.
#include "frontend/sema/module/Symbols.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(FunctionRedeclaration, "'{}' is already declared with these types");

class Namer {
public:
  explicit Namer(Declarations& declarations) : declarations(declarations) {}

  const std::string& symbolOf(NominalDecl& nominal) {
    if (!nominal.symbol.empty()) return nominal.symbol;
    if (NominalDecl* outer = ownerOf(nominal)) return nominal.symbol = format("{}.{}", symbolOf(*outer), nominal.name);
    std::string home(nominal.module->name);
    // The type's own name comes last, since `print` shows that part.
    return nominal.symbol = format("{}.{}", nominal.parent ? numbered(home + ".$local") : home, nominal.name);
  }

  const std::string& symbolOf(FuncDecl& function) {
    if (function.symbol.empty()) function.symbol = compute(function);
    return function.symbol;
  }

  void checkUnique(FuncDecl& function) {
    if (function.isLocal || function.role == FuncRole::DefaultValue || function.role == FuncRole::Witness ||
        function.role == FuncRole::Setter || (function.role == FuncRole::Getter && function.name != "subscript"))
      return;
    if (!signatures.insert(plainSymbol(function) + signature(function)).second)
      declarations.diagnostics.error(function.location, FunctionRedeclaration, fullName(function));
  }

private:
  std::string numbered(const std::string& stem) { return format("{}{}", stem, ++counters[stem]); }

  std::string compute(FuncDecl& function) {
    if (function.role == FuncRole::Main) return format("{}.$main", function.module->name);
    if (function.isLocal) {
      // Named after the outermost function, so that the symbols of deeply nested closures stay short.
      auto* outer = &function;
      while (outer->isLocal) outer = &outer->parent->cast<FuncDecl>();
      return numbered(format("{}.{}#", symbolOf(*outer), function.name.empty() ? "closure" : function.name));
    }
    if (auto* owner = function.parent ? function.parent->as<FuncDecl>() : nullptr) {
      size_t index =
          std::ranges::find(owner->parameters, &function, &VarDecl::defaultFunction) - owner->parameters.begin();
      return format("{}.default{}", symbolOf(*owner), index);
    }
    if (function.role == FuncRole::DefaultValue) return plainSymbol(function) + ".default";
    if (function.role == FuncRole::Witness) return numbered(plainSymbol(function) + ".witness");
    return plainSymbol(function) + (isOverloaded(function) ? signature(function) : "");
  }

  std::string plainSymbol(FuncDecl& function) {
    std::string symbol(function.module->name);
    if (NominalDecl* owner = ownerOf(function)) {
      symbol = owner->module == function.module ? symbolOf(*owner) : format("{}.{}", symbol, symbolOf(*owner));
      if (isProtocol(owner) && ownerContext(function)->is<ExtensionDecl>()) symbol += ".extension";
    }
    bool isAccessor = function.role == FuncRole::Getter || function.role == FuncRole::Setter;
    bool hasLabels = function.name == "subscript" || (!isAccessor && function.role != FuncRole::DefaultValue);
    symbol += "." + (hasLabels ? fullName(function) : std::string(function.name));
    return !isAccessor ? symbol : symbol + (function.role == FuncRole::Getter ? ".get" : ".set");
  }

  bool isOverloaded(FuncDecl& function) {
    const Names& names = declarations.names;
    if (function.isYielding && !function.isRequirement) return true;
    Decl& declared = function.parent && function.parent->is<PropertyDecl>() ? *function.parent : function;
    NominalDecl* owner = ownerOf(function);
    auto labelsOf = [](const Decl& decl) {
      const auto* property = decl.as<PropertyDecl>();
      std::vector<Name> labels;
      for (const VarDecl* each : property ? property->indices : decl.cast<FuncDecl>().parameters)
        labels.push_back(each->label);
      return labels;
    };
    const DeclList& homonyms =
        owner ? names.members(*owner, function.name) : names.topLevel(*function.module, function.name);
    return std::ranges::any_of(homonyms, [&](const Decl* other) {
      return other != &declared && other->kind == declared.kind && other->module == declared.module &&
             !other->isYielding && (other->access == Access::Public || declared.access != Access::Public) &&
             (!isProtocol(owner) || other->parent->kind == declared.parent->kind) &&
             labelsOf(*other) == labelsOf(declared);
    });
  }

  std::string signature(const FuncDecl& function) {
    TypeNamer namer = [&](const NominalDecl& decl) {
      bool isNear = decl.module == function.module || decl.module->isCore();
      return isNear ? std::string(decl.name) : format("{}.{}", decl.module->name, decl.name);
    };
    auto generic = [&](const GenericParameter& each) {
      if (each.type != each.declared) return format("{}={}", each.name, spell(*each.type, namer));
      std::vector<NominalDecl*> protocols = mostSpecific(each.declared->protocols);
      return format("{}{}{}", each.name, protocols.empty() ? "" : ":",
                    join(protocols, [&](const NominalDecl* protocol) { return namer(*protocol); }, "&"));
    };
    auto parameter = [&](const VarDecl* each) { return (each->isInout ? "&" : "") + spell(*each->type, namer); };
    std::string text = function.isStatic ? ".static" : "";
    if (!function.generics.empty()) text += format("<{}>", join(function.generics, generic));
    text += format("({})->{}", join(function.parameters, parameter), spell(*function.result, namer));
    std::erase(text, ' ');
    return text;
  }

  Declarations& declarations;
  std::unordered_map<std::string, unsigned> counters;
  std::unordered_set<std::string> signatures;
};

} // namespace

void assignSymbols(Declarations& declarations) {
  Namer namer(declarations);
  for (NominalDecl* nominal : declarations.resolvedTypes) namer.symbolOf(*nominal);
  for (FuncDecl* function : declarations.resolvedFunctions) namer.symbolOf(*function);
  for (Module* home : declarations.names.modules) {
    for (Decl* decl : declarations.names.declarations[home]) {
      if (auto* global = decl->as<VarDecl>()) global->symbol = format("{}.{}", home->name, global->name);
      if (auto* function = decl->as<FuncDecl>(); function && home == &declarations.module) namer.checkUnique(*function);
    }
  }
}

} // namespace talus::sema
