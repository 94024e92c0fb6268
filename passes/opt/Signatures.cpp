// What the callers of a private function have in common: constants that they all pass, and results that none uses.
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/OptimizerPasses.h"
#include "passes/opt/Rewriting.h"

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
    if (inst.op == Op::WitnessFunction) exposed.insert(inst.attributes.function);
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      const Inst* reference = inst.operands[i]->definedBy(Op::FunctionRef);
      if (!reference) continue;
      if (i == 0 && isCall(inst.op) && caller.blocks.size() == 1)
        sites[reference->attributes.function].push_back({&caller, &inst});
      else
        exposed.insert(reference->attributes.function);
    }
  }

  std::unordered_set<const Function*> exposed;
  std::unordered_map<const Function*, std::vector<CallSite>> sites;
};

const Inst* commonConstant(const Value& parameter, std::span<const CallSite> sites) {
  if (!parameter.type.is(TypeKind::Int) && !parameter.type.is(TypeKind::Bool)) return nullptr;
  const Inst* common = nullptr;
  for (const CallSite& site : sites) {
    bool isIndex = parameter.index == 0 && (site.call->op == Op::ParallelMap || site.call->op == Op::LaneMap);
    const Value* argument = Call(*site.call).arguments[parameter.index];
    if (argument == &parameter && !isIndex) continue;
    const Inst* constant = argument->definedBy(Op::Constant);
    if (isIndex || !constant || (common && common->attributes.integer != constant->attributes.integer)) return nullptr;
    common = constant;
  }
  return common;
}

bool bindConstants(Function& function, std::span<const CallSite> sites) {
  ValueTable<unsigned> uses = countUses(function);
  Rewriter rewriter(function);
  std::vector<Inst*> constants;
  for (const Value* parameter : function.entry().arguments) {
    const Inst* constant = uses.lookup(parameter) != 0 ? commonConstant(*parameter, sites) : nullptr;
    if (!constant) continue;
    constants.push_back(function.createInst(Op::Constant, {}, {parameter->type}, constant->attributes));
    rewriter.replace(parameter, constants.back()->result());
  }
  if (constants.empty()) return false;
  function.entry().insts.insert(function.entry().insts.begin(), constants.begin(), constants.end());
  rewriter.applyReplacements();
  return true;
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
    if (inst.op == Op::FunctionRef && inst.attributes.types.empty())
      inst.result()->type = inst.attributes.function->type();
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
    keepAmongLast(function.entry().terminator().operands, kept);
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
      keepAmongLast(site.call->operands, kept);
      retypeReference(*site.call->operands[0]->def);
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
