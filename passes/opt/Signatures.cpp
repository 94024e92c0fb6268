// Fits a private function to what all its callers do. `propagate-arguments` gives it the `Int` and `Bool` constants
// that they all pass, and `prune-signatures` removes its unused parameters and results.
//
//   func @f(%x, %n) { … return %y, %z }            func @f(%x) { %n = constant 3 … return %y }
//   %a, %unused = apply @f, %p, 3            =>    %a = apply @f, %p
//
// Only if the function is used in no other way than by direct calls.
#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "ir/edit/Rewriter.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/CallGraph.h"
#include "passes/opt/DeadFunctions.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/OptimizerPasses.h"

#include <algorithm>
#include <unordered_set>

namespace talus {
namespace {

struct CallSite {
  Function* caller;
  Inst* call;
};

/// The calls of each function that is used in no other way, and that nothing outside the module's code can reach.
class CallSites {
public:
  explicit CallSites(const Module& module) {
    for (const Function* root : rootFunctions(module)) exposed.insert(root);
    for (Function* function : module.functions()) {
      if (!isStructured(*function) || mustStayWhole(*function)) exposed.insert(function);
      for (const Rule& rule : function->rules) exposed.insert(rule.thunk);
      walk(*function, [&](Inst& inst) { note(*function, inst); });
    }
  }

  std::span<const CallSite> of(const Function& function) {
    return exposed.contains(&function) ? std::span<const CallSite>() : sites[&function];
  }

private:
  void note(Function& caller, Inst& inst) {
    if (auto lookup = inst.match<op::WitnessFunction>()) exposed.insert(lookup->original);
    const Value* callee = isCall(inst.op) && caller.blocks.size() == 1 ? Call(inst).callee : nullptr;
    for (const Value* operand : inst.operands) {
      const Function* function = directFunction(operand);
      if (!function) continue;
      if (operand == callee && std::ranges::count(inst.operands, operand) == 1)
        sites[function].push_back({&caller, &inst});
      else
        exposed.insert(function);
    }
  }

  std::unordered_set<const Function*> exposed;
  std::unordered_map<const Function*, std::vector<CallSite>> sites;
};

std::optional<Literal> commonConstant(const Value& parameter, std::span<const CallSite> sites) {
  if (!parameter.type.is(TypeKind::Int) && !parameter.type.is(TypeKind::Bool)) return std::nullopt;
  std::optional<Literal> common;
  for (const CallSite& site : sites) {
    // A map passes each index in the place of its count.
    if (parameter.index == 0 && site.call->is<op::AnyMap>()) return std::nullopt;
    const Value* argument = Call(*site.call).arguments[parameter.index];
    // A recursive call may pass the parameter on.
    if (argument == &parameter) continue;
    auto constant = argument->match<op::Constant>();
    if (!constant || (common && common != constant->value)) return std::nullopt;
    common = constant->value;
  }
  return common;
}

bool bindConstants(Function& function, std::span<const CallSite> sites) {
  ValueTable<unsigned> uses = countUses(function);
  Rewriter rewriter(function);
  Builder start = Builder(function, function.entry()).atStartOf(function.entry());
  bool changed = false;
  for (const Value* parameter : function.entry().arguments) {
    std::optional<Literal> constant = uses.lookup(parameter) != 0 ? commonConstant(*parameter, sites) : std::nullopt;
    if (!constant) continue;
    rewriter.replace(parameter, start.constant(parameter->type, *constant));
    changed = true;
  }
  if (changed) rewriter.applyReplacements();
  return changed;
}

std::vector<Function*> callersFirst(const Module& module) {
  std::vector<Function*> order;
  for (const Component& component : componentsBottomUp(module.functions()))
    order.insert(order.end(), component.members.begin(), component.members.end());
  std::ranges::reverse(order);
  return order;
}

class SignaturePruner {
public:
  explicit SignaturePruner(Module& module) : module(module), sites(module) {}

  bool run() {
    std::vector<Function*> order = callersFirst(module);
    std::erase_if(order, [&](const Function* function) {
      auto isPlain = [](const CallSite& site) { return site.call->op == Op::Apply; };
      return sites.of(*function).empty() || !std::ranges::all_of(sites.of(*function), isPlain);
    });
    // Unused results pass down the call graph, and unused parameters up.
    for (Function* function : order) pruneResults(*function);
    std::ranges::reverse(order);
    for (Function* function : order) pruneParameters(*function);
    if (changed)
      for (const Function* function : module.functions()) walk(*function, retypeReference);
    return changed;
  }

private:
  static void retypeReference(const Inst& inst) {
    if (auto reference = inst.match<op::FunctionRef>(); reference && reference->genericArguments.empty())
      inst.result()->type = reference->function->type();
  }

  const ValueTable<unsigned>& usesIn(const Function& function) {
    auto [entry, isNew] = uses.try_emplace(&function);
    if (isNew) entry->second = countUses(function);
    return entry->second;
  }

  void pruneResults(Function& function) {
    std::vector<bool> kept(function.results.size());
    for (const CallSite& site : sites.of(function))
      for (const Value* result : site.call->results)
        if (usesIn(*site.caller).lookup(result) != 0) kept[result->index] = true;
    if (std::ranges::count(kept, false) == 0) return;
    keepAmongLast(function.results, kept);
    keepAmongLast(function.entry().outputs(), kept);
    for (const CallSite& site : sites.of(function)) keepDefinitions(site.call->results, kept);
    removeDeadCode(function, effects);
    uses.erase(&function);
    changed = true;
  }

  void pruneParameters(Function& function) {
    removeDeadCode(function, effects);
    ValueTable<unsigned> parameterUses = countUses(function);
    std::vector<bool> kept;
    for (const Value* parameter : function.entry().arguments) kept.push_back(parameterUses.lookup(parameter) != 0);
    if (std::ranges::count(kept, false) == 0) return;
    if (function.parameterOrigins.size() == kept.size()) keepAmongLast(function.parameterOrigins, kept);
    keepAmongLast(function.parameters, kept);
    keepDefinitions(function.entry().arguments, kept);
    for (const CallSite& site : sites.of(function)) {
      auto call = site.call->as<op::Apply>();
      Values arguments = call.arguments;
      keepAmongLast(arguments, kept);
      site.call->set(&op::Apply::arguments, arguments);
      retypeReference(*call.callee->def);
    }
    changed = true;
  }

  Module& module;
  CallSites sites;
  EffectAnalysis effects;
  std::unordered_map<const Function*, ValueTable<unsigned>> uses;
  bool changed = false;
};

} // namespace

bool propagateArguments(Module& module, PassContext&) {
  CallSites sites(module);
  std::vector<Function*> bound;
  for (Function* function : callersFirst(module))
    if (!sites.of(*function).empty() && bindConstants(*function, sites.of(*function))) bound.push_back(function);
  EffectAnalysis effects;
  for (Function* function : bound) simplifyFunction(*function, effects);
  return !bound.empty();
}

bool pruneSignatures(Module& module, PassContext&) { return SignaturePruner(module).run(); }

} // namespace talus
