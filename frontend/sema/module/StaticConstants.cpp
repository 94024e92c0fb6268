#include "frontend/sema/module/StaticConstants.h"

#include "frontend/sema/module/Uses.h"

#include <algorithm>

namespace talus::sema {
namespace {

bool isStaticConstant(const FuncDecl& function) {
  const auto* property = function.parent ? function.parent->as<PropertyDecl>() : nullptr;
  return property && property->isStatic && property->initialValue && property->getter == &function;
}

bool holdsFunction(const Type* type, std::unordered_set<const Type*>& seen) {
  if (type->is(TypeKind::Function)) return true;
  if (!seen.insert(type).second) return false;
  TypeList parts = type->arguments;
  if (type->is(TypeKind::Nominal)) {
    for (const PropertyDecl* field : type->decl->fields) parts.push_back(field->type);
    for (const CaseDecl* enumCase : type->decl->cases)
      for (const VarDecl* value : enumCase->payload) parts.push_back(value->type);
  }
  return std::ranges::any_of(parts, [&](const Type* part) { return holdsFunction(part, seen); });
}

/// True if the getter makes an array or a real call. Plain arithmetic is better inlined and folded at each use.
bool isWorthStoring(const FuncDecl& function) {
  std::unordered_set<const Type*> seen;
  if (!isStaticConstant(function) || !function.body || !function.generics.empty() ||
      holdsFunction(function.result, seen))
    return false;
  Uses uses(*function.body);
  auto isArray = [](const Type* type) { return type->is(TypeKind::Array); };
  auto doesWork = [](const std::pair<FuncDecl*, Location>& use) {
    return use.first->builtin.empty() && !use.first->isTransparent && !isStaticConstant(*use.first);
  };
  return std::ranges::any_of(uses.types, isArray) || std::ranges::any_of(uses.functions, doesWork);
}

/// Whether an imported function may read files or the program's arguments. Such a read can fail, so it must not be
/// moved ahead of the test that guards it. The bodies of other modules are not in sight, so any of their functions may.
bool mayReadOutside(const FuncDecl& function) {
  if (!function.module || !function.module->isInterface) return false;
  return !function.module->isCore() || function.name == library::readMatrix.name ||
         function.name == library::readTensor.name || function.name == library::readLines.name ||
         function.name == library::readCells.name || isCoreType(ownerOf(function), library::commandLine);
}

bool mentionsUserType(const Type* type) {
  return (type->decl && !type->decl->module->isCore()) || std::ranges::any_of(type->arguments, mentionsUserType);
}

/// Walks the graph of which function may call which, from each top-level statement in turn. Its strongly connected
/// components are finished callees first (Tarjan), which is the order in which constants must be stored.
class StaticStorer {
public:
  explicit StaticStorer(Declarations& declarations) : declarations(declarations), module(declarations.module) {
    for (FuncDecl* function : module.functions) {
      if (function->role == FuncRole::Witness) implicitCallees[&anyWitness].push_back(function);
      for (const DerivativeRule& rule : function->rules) implicitCallees[rule.original].push_back(function);
      if (function->role == FuncRole::Setter)
        implicitCallees[function->parent->cast<PropertyDecl>().getter].push_back(function);
    }
    unset.insert(module.globals.begin(), module.globals.end());
  }

  void run() {
    std::vector<FuncDecl*> declared = module.functions;
    for (Stmt* stmt : std::exchange(module.main->body->statements, {})) {
      for (FuncDecl* callee : calleesOf(Uses(*stmt))) visit(*callee);
      module.main->body->statements.push_back(stmt);
      for (const VarDecl* constant : constantsSetBy(*stmt)) unset.erase(constant);
    }
    for (FuncDecl* function : declared)
      if (!module.isMain && function->access == Access::Public) visit(*function);
  }

private:
  struct Node {
    /// Tarjan's: the order of the first visit, and the least such number that it reaches on the stack.
    size_t number = 0, lowest = 0;
    bool isOnStack = true;
    /// It, or something that it calls, reads the outside or a top-level constant that has no value yet.
    bool mustWait = false;
  };

  /// Generic code that is out of sight, like `print`, can call a witness of any type that it is given.
  std::vector<FuncDecl*> calleesOf(const Uses& uses) {
    std::vector<FuncDecl*> callees;
    bool mayCallWitness = false;
    for (auto [callee, location] : uses.functions) {
      callees.push_back(callee);
      bool isUnseen = callee->isRequirement || (!callee->body && !callee->generics.empty());
      mayCallWitness |= isUnseen && !callee->module->isCore();
    }
    if (mayCallWitness || std::ranges::any_of(uses.types, mentionsUserType)) callees.push_back(&anyWitness);
    return callees;
  }

  Node& visit(FuncDecl& function) {
    auto [entry, isNew] = nodes.try_emplace(&function, Node{nodes.size(), nodes.size()});
    Node& node = entry->second;
    if (!isNew) return node;
    size_t stackStart = stack.size();
    stack.push_back(&node);
    node.mustWait = mayReadOutside(function);
    std::vector<FuncDecl*> callees = implicitCallees[&function];
    if (function.body) {
      Uses uses(*function.body);
      std::ranges::copy(calleesOf(uses), back_inserter(callees));
      for (auto [variable, location] : uses.variables) node.mustWait |= unset.contains(variable);
    }
    bool isInCycle = false;
    for (FuncDecl* callee : callees) {
      const Node& next = visit(*callee);
      node.mustWait |= next.mustWait;
      isInCycle |= next.isOnStack;
      if (next.isOnStack) node.lowest = std::min(node.lowest, next.lowest);
    }
    if (!isInCycle && !node.mustWait && isWorthStoring(function)) store(function);
    for (; node.lowest == node.number && stack.size() > stackStart; stack.pop_back()) {
      stack.back()->isOnStack = false;
      stack.back()->mustWait = node.mustWait;
    }
    return node;
  }

  /// Moves the getter's body to a function `compute`, adds `let value = compute()` to the top-level code, and makes the
  /// getter return `value`.
  void store(FuncDecl& getter) {
    Context& context = declarations.context;
    Location location = getter.location;
    auto* global = context.make<VarDecl>(location);
    global->name = getter.name;
    global->symbol = getter.symbol + ".value";
    global->module = &module;
    global->type = getter.result;
    global->isGlobal = true;
    module.globals.push_back(global);

    FuncDecl* computer = declarations.makeFunction(FuncRole::Function, getter.name, *getter.parent);
    computer->symbol = getter.symbol + ".compute";
    computer->access = Access::Private;
    computer->result = getter.result;
    module.functions.push_back(computer);

    auto* read = context.make<VariableExpr>(location);
    read->variable = global;
    read->type = getter.result;
    computer->body = std::exchange(getter.body, declarations.bodyReturning(read));
    // So that an importer, too, reads the value in place.
    getter.travels = true;

    auto* call = context.make<CallExpr>(location);
    call->callee = {computer};
    call->type = getter.result;
    auto* pattern = context.make<BindingPattern>(location);
    pattern->variable = global;
    auto* binding = context.make<BindingStmt>(location);
    binding->pattern = pattern;
    binding->value = call;
    module.main->body->statements.push_back(binding);
  }

  Declarations& declarations;
  Module& module;
  /// Stands for a call through a protocol.
  FuncDecl anyWitness;
  /// What may run in a function's place, or with it: its rules, and a getter's setter.
  std::unordered_map<const FuncDecl*, std::vector<FuncDecl*>> implicitCallees;
  std::unordered_set<const VarDecl*> unset;
  std::unordered_map<const FuncDecl*, Node> nodes;
  std::vector<Node*> stack;
};

} // namespace

void storeStaticConstants(Declarations& declarations) {
  auto isConstant = [](const FuncDecl* function) { return isStaticConstant(*function); };
  if (std::ranges::any_of(declarations.module.functions, isConstant)) StaticStorer(declarations).run();
}

} // namespace talus::sema
