// The order in which a module is checked. Declarations are resolved on demand, so this only makes sure that all are.
#include "frontend/sema/Sema.h"

#include "frontend/sema/body/Body.h"
#include "frontend/sema/module/DeclRules.h"
#include "frontend/sema/module/Derivatives.h"
#include "frontend/sema/module/Flow.h"
#include "frontend/sema/module/StaticConstants.h"
#include "frontend/sema/module/Symbols.h"
#include "frontend/sema/module/Uses.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(StatementInLibrary, "statements can stand at the top level only in the file that is run");
TALUS_DIAGNOSTIC(IdleImportAttribute, "'@{}' does nothing on an import");
TALUS_DIAGNOSTIC(BadGenericArgument, "'{}' is not a valid type: {}");

class ModuleChecker {
public:
  ModuleChecker(Module& module, Context& context, const InterfaceLoader& loader, Diagnostics& diagnostics, Index* index)
      : module(module), diagnostics(diagnostics),
        declarations(module, context, loader, checkFunctionBody, diagnostics, index) {}

  void run() {
    checkImports();
    // Top-level code comes first, since functions need the types of the constants that it sets.
    checkTopLevelCode();
    resolveImportedRules();
    while (checkNextDeclaration() || checkNextFunction() || completeNextType()) {
    }
    checkWrittenInstances();
    checkRuleConflicts(declarations);
    assignSymbols(declarations);
    listResults();
    checkControlFlow();
    if (willBeCompiled()) storeStaticConstants(declarations);
  }

private:
  bool willBeCompiled() const { return !diagnostics.hasErrors() && !module.isDamaged && !declarations.index; }

  void checkImports() {
    for (const Stmt* stmt : module.statements)
      if (const auto* declaration = stmt->as<DeclStmt>(); declaration && declaration->decl->is<ImportDecl>())
        for (const Attribute& attribute : declaration->decl->attributes)
          if (attribute.name != "testable")
            diagnostics.warning(attribute.location, IdleImportAttribute, attribute.name);
  }

  void checkTopLevelCode() {
    FuncDecl* main = module.main = declarations.context.make<FuncDecl>();
    main->role = FuncRole::Main;
    main->module = &module;
    main->access = Access::Public;
    main->progress = main->genericsProgress = Progress::Done;
    main->result = declarations.context.voidType;
    main->body = declarations.context.make<BlockStmt>();
    bool hasStrayStatement = false;
    for (Stmt* stmt : module.statements) {
      if (stmt->is<DeclStmt>()) continue;
      if (module.isMain || stmt->is<BindingStmt>())
        main->body->statements.push_back(stmt);
      else if (!std::exchange(hasStrayStatement, true))
        diagnostics.error(stmt->location, StatementInLibrary);
    }
    if (!main->body->statements.empty()) main->location = main->body->location = main->body->statements[0]->location;
    declarations.resolvedFunctions.push_back(main);
    checkFunctionBody(*main, declarations, diagnostics);
  }

  /// An imported `@derivative` applies even if nothing names its function, so it is resolved unasked. The library's are
  /// needed here only to find conflicts with the module's own.
  void resolveImportedRules() {
    auto isRule = [](const Attribute& attribute) { return attribute.name == "derivative"; };
    auto hasRule = [&](const Decl* decl) { return std::ranges::any_of(decl->attributes, isRule); };
    bool hasOwnRules = std::ranges::any_of(declarations.names.declarations[&module], hasRule);
    for (Module* import : module.imports)
      for (Decl* decl : declarations.names.declarations[import])
        if (decl->is<FuncDecl>() && (hasOwnRules || !import->isCore()) && hasRule(decl))
          declarations.resolve(decl->cast<FuncDecl>());
  }

  bool checkNextDeclaration() {
    const DeclList& decls = declarations.names.declarations[&module];
    if (nextDeclaration == decls.size()) return false;
    checkDeclaration(*decls[nextDeclaration++], declarations);
    return true;
  }

  bool checkNextFunction() {
    if (nextFunction == declarations.resolvedFunctions.size()) return false;
    FuncDecl& function = *declarations.resolvedFunctions[nextFunction++];
    checkDerivativeAttributes(function, declarations);
    if (function.module != &module) return true;
    checkFunctionForm(function, diagnostics);
    if (function.body && !function.isLocal && !declarations.checkedBodies.contains(&function))
      checkFunctionBody(function, declarations, diagnostics);
    return true;
  }

  bool completeNextType() {
    if (nextType == declarations.resolvedTypes.size()) return false;
    declarations.complete(*declarations.resolvedTypes[nextType++]);
    return true;
  }

  void checkWrittenInstances() {
    for (auto [type, location] : declarations.writtenInstances) {
      for (size_t i = 0; i < type->arguments.size(); ++i) {
        const std::vector<NominalDecl*>& protocols = type->decl->generics[i].declared->protocols;
        auto unmet = std::ranges::find_if(protocols,
                                          [&](auto* each) { return !declarations.conforms(type->arguments[i], each); });
        if (unmet == protocols.end()) continue;
        diagnostics.error(location, BadGenericArgument, *type,
                          format("'{}' does not conform to '{}'", *type->arguments[i], (*unmet)->name));
        break;
      }
    }
  }

  void listResults() {
    for (FuncDecl* function : declarations.resolvedFunctions)
      if (function->module == &module && !function->isLocal && function != module.main)
        module.functions.push_back(function);
    for (Decl* decl : declarations.names.declarations[&module])
      if (auto* variable = decl->as<VarDecl>(); variable && variable->isGlobal) module.globals.push_back(variable);
  }

  bool isSound(const FuncDecl* function) {
    while (function->isLocal) function = &function->parent->cast<FuncDecl>();
    auto found = declarations.checkedBodies.find(function);
    return found != declarations.checkedBodies.end() && found->second;
  }

  /// Only of bodies that have no errors, since the others may be unfinished.
  void checkControlFlow() {
    std::vector<FuncDecl*> sound = declarations.resolvedFunctions;
    std::erase_if(sound, [&](const FuncDecl* function) { return !isSound(function); });
    findCaptures(sound);
    for (FuncDecl* function : sound)
      if (!function->isLocal) checkFlow(*function, diagnostics);
    if (willBeCompiled()) checkGlobalOrder(module, diagnostics);
  }

  Module& module;
  Diagnostics& diagnostics;
  Declarations declarations;
  size_t nextDeclaration = 0, nextFunction = 0, nextType = 0;
};

/// Declarations are resolved on demand, so errors are found in no useful order. This sorts them by their places.
void reportInOrder(const Diagnostics& found, Diagnostics& diagnostics) {
  std::multimap<std::tuple<std::string_view, unsigned, unsigned>, const Diagnostic*> ordered;
  Location at;
  for (const Diagnostic& each : found.all()) {
    if (each.severity != Severity::Note) at = each.location;
    ordered.emplace(at ? std::tuple(at.file(), at.line(), at.column()) : std::tuple(std::string_view(), 0u, 0u), &each);
  }
  for (auto [place, diagnostic] : ordered) diagnostics.add(*diagnostic);
}

} // namespace

void check(Module& module, Context& context, const InterfaceLoader& loader, Diagnostics& diagnostics, Index* index) {
  Diagnostics found;
  ModuleChecker(module, context, loader, found, index).run();
  reportInOrder(found, diagnostics);
}

} // namespace talus::sema
