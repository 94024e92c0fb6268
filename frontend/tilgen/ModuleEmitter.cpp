#include "frontend/tilgen/ModuleEmitter.h"

#include "frontend/ast/ExternC.h"
#include "frontend/tilgen/CBridge.h"
#include "frontend/tilgen/FunctionEmitter.h"
#include "frontend/tilgen/Steps.h"
#include "ir/RuntimeFunctions.h"

#include <algorithm>

namespace talus::tilgen {
namespace {

TALUS_DIAGNOSTIC(CFunctionWithTwoTypes, "the C function '{}' is used with two different types; C has no overloads");
TALUS_DIAGNOSTIC(UnknownRuntimeFunction, "runtime/Functions.def lists no FUNCTION '{}'");
TALUS_DIAGNOSTIC(RuntimeFunctionMismatch, "'{}' is declared as '{}', but runtime/Functions.def has '{}'");

Linkage linkageFor(const ast::Decl& decl) {
  return decl.access == ast::Access::Public ? Linkage::Public : Linkage::Private;
}

/// Whether it is a C function that TIL can call as it is declared. Any other gets a bridge.
bool isDirectC(const ast::FuncDecl& decl) {
  auto isByValue = [](const ast::VarDecl* each) { return ast::isPlainCScalar(each->type) && !each->isInout; };
  return decl.isExternC && ast::cSymbolOf(decl) == decl.name && !decl.result->is(ast::TypeKind::Nominal) &&
         std::ranges::all_of(decl.parameters, isByValue);
}

Convention conventionFor(const ast::FuncDecl& decl) {
  if (isDirectC(decl)) return Convention::C;
  return decl.runtimeName.empty() ? Convention::Talus : Convention::Runtime;
}

bool isMadeByChecker(const ast::FuncDecl& decl) {
  return decl.role == ast::FuncRole::DefaultValue || decl.role == ast::FuncRole::Witness;
}

bool hasSourceName(const ast::FuncDecl& decl) {
  return !isMadeByChecker(decl) && decl.role != ast::FuncRole::Closure && decl.role != ast::FuncRole::Main;
}

/// All that a caller and the runtime must agree on. The runtime sees only the leaves of aggregates.
std::string runtimeSignature(const FunctionHeader& header) {
  std::vector<Parameter> parameters;
  for (const Parameter& parameter : header.parameters)
    for (Type leaf : leafTypes(parameter.type)) parameters.push_back({leaf, parameter.owned});
  Type type = Type::function(FunctionKind::Thin, parameters, leafTypes(Type::tuple(header.results)));
  return (header.isPure ? "@_pure " : "") + type.str();
}

void checkAgainstRuntime(const FunctionHeader& declared, Location location, Diagnostics& diagnostics) {
  std::optional<RuntimeFunction> function = runtimeFunctionNamed(declared.name);
  if (!function) return diagnostics.error(location, UnknownRuntimeFunction, declared.name);
  std::string written = runtimeSignature(declared);
  std::string actual = runtimeSignature(headerOf(*function));
  if (written != actual) diagnostics.error(location, RuntimeFunctionMismatch, declared.name, written, actual);
}

} // namespace

std::vector<const ast::VarDecl*> allParameters(const ast::FuncDecl& decl) {
  std::vector<const ast::VarDecl*> parameters(decl.parameters.begin(), decl.parameters.end());
  if (decl.self) parameters.push_back(decl.self);
  parameters.insert(parameters.end(), decl.captures.begin(), decl.captures.end());
  return parameters;
}

Indices parameterIndices(const ast::FuncDecl& decl, const std::vector<ast::VarDecl*>& chosen) {
  Indices indices;
  for (const ast::VarDecl* parameter : chosen)
    indices.push_back(static_cast<int>(std::ranges::find(decl.parameters, parameter) - decl.parameters.begin()));
  return indices;
}

void ModuleEmitter::emit() {
  for (const ast::Module* imported : source.imports) module.imports.emplace_back(imported->name);
  for (const ast::NominalDecl* nominal : source.types) {
    if (nominal->form == ast::NominalDecl::Form::Protocol) continue;
    types.define(*nominal);
    module.nominals.push_back(nominal->symbol);
  }
  for (const ast::VarDecl* global : source.globals) globalFor(*global);
  for (const ast::FuncDecl* decl : source.functions) {
    if (!decl->runtimeName.empty()) checkAgainstRuntime(headerFor(*decl), decl->location, diagnostics);
    if (decl->body || (decl->isExternC && !decl->differentiability.empty())) functionFor(*decl);
    for (const ast::DerivativeRule& rule : decl->rules) isRuled[rule.original] = true;
  }
  emitConformances();
  functionFor(*source.main);
  for (size_t next = 0; next < definitions.size(); ++next) {
    const ast::FuncDecl& decl = *definitions[next];
    FunctionEmitter(*this, decl, *functions[&decl]).emitBody();
    emitRules(decl);
  }
  foldGlobals(module);
  markTravellers(module);
}

void ModuleEmitter::emitConformances() {
  for (const ast::Conformance& conformance : source.conformances) {
    const ast::NominalDecl& nominal = *conformance.nominal;
    std::string type = nominal.form == ast::NominalDecl::Form::Builtin ? std::string(nominal.name) : nominal.symbol;
    for (const auto& [requirement, function] : conformance.witnesses)
      module.conformances.push_back({type, requirement->symbol, &functionFor(*function)});
  }
}

void ModuleEmitter::emitRules(const ast::FuncDecl& decl) {
  for (const ast::DerivativeRule& written : decl.rules) {
    Rule rule{.kind = written.isPullback ? DerivativeKind::Vjp : DerivativeKind::Jvp,
              .parameters = parameterIndices(decl, written.wrt),
              .linkage = linkageFor(decl)};
    rule.thunk = makeRuleThunk(module, functionFor(decl), rule, decl.self != nullptr);
    functionFor(*written.original).rules.push_back(std::move(rule));
  }
}

Type ModuleEmitter::typeOf(const ast::FuncDecl& decl) {
  std::vector<Parameter> parameters;
  size_t passed = decl.parameters.size() + (decl.self ? 1 : 0);
  // A capture is a copy, even of what is `inout` where it was declared; or else it is the variable itself.
  for (const ast::VarDecl* parameter : allParameters(decl)) {
    Type type = types.lower(parameter->type);
    parameters.push_back({std::ranges::count(decl.sharedVariables, parameter) ? Type::cell(type) : type,
                          parameter->isInout && parameters.size() < passed});
  }
  return Type::function(FunctionKind::Thin, parameters, resultsOf(types.lower(decl.result), parameters));
}

std::string ModuleEmitter::symbolFor(const ast::FuncDecl& decl) const {
  if (&decl == source.main) return module.initializerName();
  if (isDirectC(decl)) return std::string(decl.name);
  return decl.runtimeName.empty() ? decl.symbol : std::string(decl.runtimeName);
}

FunctionHeader ModuleEmitter::headerFor(const ast::FuncDecl& decl) {
  bool isOwn = !decl.module || decl.module == &source, isMain = &decl == source.main;
  auto placeOf = [&](Location written) { return isOwn ? locationFor(written) : Location(); };
  Type type = typeOf(decl);
  FunctionHeader header{.name = symbolFor(decl),
                        .sourceName = std::string(hasSourceName(decl) ? decl.name : ""),
                        .home = std::string(isOwn ? source.name : decl.module->name),
                        .location = placeOf(decl.location),
                        .convention = conventionFor(decl),
                        .genericCount = static_cast<unsigned>(decl.generics.size()),
                        .parameters = type.parameters(),
                        .results = type.results(),
                        .isTransparent = decl.isTransparent,
                        .neverInline = std::ranges::any_of(decl.attributes,
                                                           [](const ast::Attribute& attribute) {
                                                             return attribute.name == "_prebuilt" ||
                                                                    attribute.name == "_neverInline";
                                                           }),
                        .recompute = decl.isRecomputed,
                        .isPure = decl.isPure,
                        .isLibrary = isOwn && isLibrary};
  bool isForeign = header.convention != Convention::Talus;
  bool isInLibrary = isOwn ? isLibrary : decl.module->isCore();
  header.linkage = isMain || isForeign || !isOwn ? Linkage::Public : linkageFor(decl);
  header.travels = !isMain && !isForeign && (isInLibrary || decl.travels || isMadeByChecker(decl));
  for (const ast::Differentiability& attribute : decl.differentiability)
    header.differentiable.push_back(
        {parameterIndices(decl, attribute.wrt), attribute.order, placeOf(attribute.location)});
  return header;
}

Function& ModuleEmitter::functionFor(const ast::FuncDecl& decl) {
  if (auto found = functions.find(&decl); found != functions.end()) return *found->second;
  FunctionHeader header = headerFor(decl);
  // Several declarations may name one C function.
  Function* function = decl.body ? nullptr : module.findFunction(header.name);
  if (function && (function->parameters != header.parameters || function->results != header.results)) {
    diagnostics.error(function->location ? function->location : decl.location, CFunctionWithTwoTypes, header.name);
    function = nullptr;
  }
  if (!function) function = module.createFunction(std::move(header));
  functions[&decl] = function;
  if (decl.body) {
    definitions.push_back(&decl);
    return *function;
  }
  for (Rule& rule : importedRules(decl)) {
    Function* thunk = module.findFunction(rule.thunk->name);
    rule.thunk = thunk ? thunk : module.createFunction(*rule.thunk);
    function->rules.push_back(std::move(rule));
  }
  if (!decl.builtin.empty()) defineBuiltin(decl, *function);
  if (decl.isExternC && !isDirectC(decl)) {
    // Each module that calls it has a bridge of its own, so a declaration that nothing calls needs no library.
    if (function->home != module.name) function->differentiable.clear();
    function->home = module.name;
    function->linkage = Linkage::Private;
    function->travels = function->isTransparent = true;
    defineCBridge(module, *function, ast::cSymbolOf(decl));
  }
  return *function;
}

/// A builtin that has a rule needs a function to carry it.
void ModuleEmitter::defineBuiltin(const ast::FuncDecl& decl, Function& function) {
  function.home = module.name;
  function.linkage = Linkage::Private;
  function.isLibrary = isLibrary;
  Builder builder(function, function.createEntry());
  builder.returnValues({emitBuiltin(builder, decl.builtin, function.entry().arguments, function.results[0], false)});
}

/// The public rules that imports give for a function that is not theirs. Their thunks belong to the readers.
std::vector<Rule> ModuleEmitter::importedRules(const ast::FuncDecl& original) {
  std::vector<Rule> rules;
  if (original.module == &source) return rules;
  for (const ast::Module* imported : source.imports) {
    // The rules of the function's own module reach us through its witness. A C function has none.
    if (imported->isCore() || (imported == original.module && !original.isExternC)) continue;
    const Function* seen = module.importedModules->find(imported->name)->function(symbolFor(original));
    if (!seen) continue;
    for (const Rule& rule : seen->rules)
      if (rule.linkage == Linkage::Public && rule.thunk->home == imported->name) rules.push_back(rule);
  }
  return rules;
}

bool ModuleEmitter::hasRule(const ast::FuncDecl& imported) {
  auto [entry, isNew] = isRuled.try_emplace(&imported);
  if (isNew) entry->second = !importedRules(imported).empty();
  return entry->second;
}

std::string_view ModuleEmitter::globalFor(const ast::VarDecl& variable) {
  if (globals.insert(&variable).second) {
    bool isOwn = variable.module == &source;
    module.globals.push_back({.name = variable.symbol,
                              .type = types.lower(variable.type),
                              .linkage = isOwn ? linkageFor(variable) : Linkage::Public,
                              .isDefinition = isOwn});
  }
  return intern(variable.symbol);
}

Value* ModuleEmitter::concatenate(Builder& builder, Value* strings) {
  return callRuntime(module, builder, RuntimeFunction::StringJoin, {strings, builder.string("")}).front();
}

} // namespace talus::tilgen
