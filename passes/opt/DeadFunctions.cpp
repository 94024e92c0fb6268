#include "passes/opt/DeadFunctions.h"

#include "ir/Views.h"

#include <algorithm>
#include <unordered_set>

namespace talus {
namespace {

bool takesClosure(const Function& function) {
  return std::ranges::any_of(function.parameters, &Type::isPlainClosure, &Parameter::type);
}

bool asksForDerivative(const Function& function) {
  bool asks = false;
  walk(function, [&](const Inst& inst) { asks |= isDerivativeCall(inst.op); });
  return asks;
}

bool isRoot(const Module& module, const Function& function) {
  if (std::ranges::count(function.rules, Linkage::Public, &Rule::linkage) != 0) return true;
  if (function.isDeclaration()) return false;
  if (!function.differentiable.empty() || function.genericCount != 0) return true;
  // No importer calls a travelling function that takes a closure: each compiles a copy for its own closures.
  if (function.linkage == Linkage::Public) return !function.travels || !takesClosure(function);
  // A derivative that cannot be made is an error even in a function that is never called.
  bool isUsers = function.home == module.name && !function.sourceName.empty();
  return isUsers && !takesClosure(function) && asksForDerivative(function);
}

} // namespace

std::vector<Function*> rootFunctions(const Module& module) {
  std::vector<Function*> roots;
  auto addNamed = [&](std::string_view symbol) {
    if (Function* function = module.findFunction(symbol)) roots.push_back(function);
  };
  addNamed(module.initializerName());
  for (const Witness& witness : module.witnesses)
    for (const std::string& symbol : {witness.original, witness.jvp, witness.vjp, witness.trace}) addNamed(symbol);
  for (const Conformance& conformance : module.conformances) roots.push_back(conformance.function);
  for (Function* function : module.functions())
    if (isRoot(module, *function)) roots.push_back(function);
  return roots;
}

std::vector<Function*> functionsNeededBy(const Function& function) {
  std::vector<Function*> needed;
  for (const Rule& rule : function.rules) needed.push_back(rule.thunk);
  walk(function, [&](const Inst& inst) {
    if (Function* named = inst.namedFunction()) needed.push_back(named);
  });
  return needed;
}

bool removeDeadFunctions(Module& module) {
  std::unordered_set<const Function*> live;
  for (std::vector<Function*> pending = rootFunctions(module); !pending.empty();) {
    const Function* function = pending.back();
    pending.pop_back();
    if (!live.insert(function).second) continue;
    for (Function* needed : functionsNeededBy(*function)) pending.push_back(needed);
  }
  std::vector<Function*> dead = module.functions();
  std::erase_if(dead, [&](const Function* function) { return live.contains(function); });
  module.removeFunctions(dead);
  return !dead.empty();
}

} // namespace talus
