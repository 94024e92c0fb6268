#include "frontend/sema/module/Uses.h"

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(GlobalReadEarly, "this uses '{}' before the line that sets it");
TALUS_DIAGNOSTIC(GlobalReadHere, "'{}' is read here");

FuncDecl* functionOf(Expr& expr) {
  if (auto* call = expr.as<CallExpr>()) return call->callee.decl;
  if (auto* value = expr.as<FunctionValueExpr>()) return value->function.decl;
  if (auto* closure = expr.as<ClosureExpr>()) return closure->function;
  if (auto* accessor = expr.as<AccessorExpr>()) return accessor->property->getter;
  return expr.is<AssignExpr>() ? expr.cast<AssignExpr>().combine.decl : nullptr;
}

} // namespace

Uses::Uses(Stmt& stmt) { Walker::visit(stmt); }

void Uses::visit(Expr& expr) {
  if (auto* read = expr.as<VariableExpr>()) variables.emplace_back(read->variable, expr.location);
  if (FuncDecl* function = functionOf(expr)) functions.emplace_back(function, expr.location);
  types.insert(expr.type);
  visitParts(expr);
}

std::vector<VarDecl*> constantsSetBy(Stmt& stmt) {
  const auto* binding = stmt.as<BindingStmt>();
  if (binding && !binding->value) return {};
  std::vector<VarDecl*> constants = variablesOf(stmt);
  // A `let` that was declared without a value cannot be read before it is set, so the first statement that names it
  // must be the one that sets it.
  for (auto [variable, location] : Uses(stmt).variables)
    if (variable->isTopLevel && variable->progress != Progress::Done) constants.push_back(variable);
  return constants;
}

/// A function captures what it reads, and what the local functions that it names capture; the second loop spreads that.
void findCaptures(const std::vector<FuncDecl*>& functions) {
  std::unordered_map<const FuncDecl*, std::vector<FuncDecl*>> namers;
  std::set<std::pair<const FuncDecl*, const VarDecl*>> known;
  std::vector<std::pair<FuncDecl*, VarDecl*>> captured;
  auto capture = [&](FuncDecl* function, VarDecl* variable) {
    if (variable->isGlobal || variable->parent == function || !known.emplace(function, variable).second) return;
    function->captures.push_back(variable);
    captured.emplace_back(function, variable);
  };
  for (FuncDecl* function : functions) {
    if (!function->isLocal || !function->body) continue;
    Uses uses(*function->body);
    for (auto [variable, location] : uses.variables) capture(function, variable);
    for (auto [named, location] : uses.functions)
      if (named->isLocal && (namers[named].empty() || namers[named].back() != function))
        namers[named].push_back(function);
  }
  for (size_t next = 0; next < captured.size(); ++next) {
    auto [function, variable] = captured[next];
    for (FuncDecl* namer : namers[function]) capture(namer, variable);
  }
}

/// Each function is visited once: if all that it reads is set at one statement, it still is at the later ones.
/// What is reached only through a protocol or a derivative rule is not seen here, and is caught at run time.
void checkGlobalOrder(Module& module, Diagnostics& diagnostics) {
  std::unordered_set<const VarDecl*> unset(module.globals.begin(), module.globals.end());
  std::unordered_set<const FuncDecl*> visited;
  for (Stmt* stmt : module.main->body->statements) {
    if (unset.empty()) return;
    for (auto [root, use] : Uses(*stmt).functions) {
      for (std::vector<FuncDecl*> pending{root}; !pending.empty();) {
        FuncDecl* function = pending.back();
        pending.pop_back();
        if (!function->body || !visited.insert(function).second) continue;
        Uses uses(*function->body);
        for (auto [named, location] : uses.functions) pending.push_back(named);
        for (auto [variable, location] : uses.variables) {
          if (!unset.erase(variable)) continue;
          diagnostics.error(use, GlobalReadEarly, variable->name);
          diagnostics.note(location, GlobalReadHere, variable->name);
        }
      }
    }
    for (const VarDecl* constant : constantsSetBy(*stmt)) unset.erase(constant);
  }
}

} // namespace talus::sema
