// Puts the bodies of small functions in the place of their calls.
//
//   func @square(%x) { return (multiply %x, %x) }
//   %y = apply @square, %a                            =>   %y = multiply %a, %a
//
// Callees come first, so that each body is measured once it has been simplified. A function that is `never_inline`,
// or that `differentiate` treats specially, stays a call.
#include "passes/Passes.h"
#include "passes/analysis/CallGraph.h"
#include "passes/opt/DeadFunctions.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/OptimizerPasses.h"
#include "passes/opt/Simplifier.h"

#include <unordered_set>

namespace talus {
namespace {

// The largest callees, in instructions.
constexpr size_t alwaysInlined = 10;
/// A public callee is compiled anyway, so outside a loop a copy of it only takes time.
constexpr size_t inlinedIfPublic = 30;
constexpr size_t inlinedInFunction = 80;
constexpr size_t inlinedInLoop = 250;
constexpr size_t inlinedAtOnlyCall = 1500;
/// What inlining may add to one function. Callees that are always inlined do not count.
constexpr size_t mostGrowth = 5000;

/// Inlined, such code would be told that it is differentiated whenever its caller is, even if nothing in it varies.
bool asksIfDifferentiated(const Function& function) {
  bool asks = false;
  walk(function, [&](const Inst& inst) { asks |= inst.op == Op::IsUndifferentiated; });
  return asks;
}

class Inliner {
public:
  Inliner(Module& module, EffectAnalysis& effects) : module(module), effects(effects) {}

  bool runOnModule() {
    findFunctionsUsedOnce();
    bool changed = false;
    for (const Component& component : componentsBottomUp(module.functions()))
      for (Function* function : component.members) changed |= runOn(*function);
    return changed;
  }

  bool runOn(Function& caller) {
    if (!isStructured(caller)) return false;
    bool runsOnce = caller.name == module.initializerName();
    size_t growth = 0;
    bool changed = simplifyAndInline(caller, effects, [&](Function& callee, unsigned loopDepth) {
      std::optional<size_t> size = inlinableSize(callee);
      if (!size) return false;
      if (*size <= alwaysInlined && !effects.isRecursive(callee)) return true;
      if (growth + *size > mostGrowth) return false;
      size_t limit = callee.linkage == Linkage::Public ? inlinedIfPublic : inlinedInFunction;
      if (runsOnce) limit = alwaysInlined;
      if (loopDepth > 0) limit = inlinedInLoop;
      // Each body moves to its only call at most once, so this ends even if the callee is recursive.
      bool isMoved = *size <= inlinedAtOnlyCall && usedOnce.erase(&callee) != 0;
      if (!isMoved && (*size > limit || effects.isRecursive(callee))) return false;
      growth += *size;
      return true;
    });
    sizes.erase(&caller);
    return changed;
  }

private:
  void findFunctionsUsedOnce() {
    std::unordered_map<const Function*, unsigned> uses;
    // Roots and rules are needed even if their only call is inlined.
    constexpr unsigned moreThanOnce = 2;
    for (const Function* root : rootFunctions(module)) uses[root] = moreThanOnce;
    for (const Function* function : module.functions()) {
      for (const Rule& rule : function->rules) uses[rule.thunk] = moreThanOnce;
      walk(*function, [&](const Inst& inst) {
        for (const Value* operand : inst.operands)
          if (const Function* used = directFunction(operand)) ++uses[used];
      });
    }
    for (auto [function, count] : uses)
      if (count == 1) usedOnce.insert(function);
  }

  std::optional<size_t> inlinableSize(const Function& callee) {
    auto [size, isNew] = sizes.try_emplace(&callee);
    if (isNew && !callee.neverInline && !mustStayWhole(callee) && isStructured(callee) && !asksIfDifferentiated(callee))
      size->second = sizeOf(callee.entry());
    return size->second;
  }

  Module& module;
  EffectAnalysis& effects;
  std::unordered_set<const Function*> usedOnce;
  std::unordered_map<const Function*, std::optional<size_t>> sizes;
};

} // namespace

bool inlineCalls(Module& module, PassContext&) {
  bool changed = removeDeadFunctions(module);
  EffectAnalysis effects;
  changed |= Inliner(module, effects).runOnModule();
  return removeDeadFunctions(module) || changed;
}

void optimizeFunction(Module& module, Function& function, const PassOptions& options) {
  if (!isStructured(function)) return;
  EffectAnalysis effects(options.trapsNans);
  Inliner(module, effects).runOn(function);
  optimizeLoops(function, effects);
}

} // namespace talus
