// Turns calls of closures into calls of known functions, since `differentiate` needs their code.
//
//   %c = closure @body, %k                     %y = apply @map.bound, %a, %k
//   %y = apply @map, %a, %c            =>      func @map.bound(%a, %k) { … apply @body, %x, %k … }
//
// It inlines the functions that are transparent or that give closures, and then uses the steps of Closures.h. It runs
// at every optimization level.
#include "passes/Passes.h"
#include "passes/opt/Closures.h"
#include "passes/opt/DeadFunctions.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/Simplifier.h"

#include <algorithm>

namespace talus {
namespace {

/// Whether a result may have captures. A thin one, such as a VJP's reverse function, has none, and `simplify` finds it
/// with no inlining.
bool givesClosure(const Function& function) {
  return std::ranges::any_of(function.results, [](Type type) {
    return type.is(TypeKind::Function) && type.functionKind() != FunctionKind::Thin;
  });
}

/// Makes false each `is_constant` that folding has not made true.
bool settleConstantTests(Function& function) {
  bool changed = false;
  walk(function, [&](Inst& inst) {
    if (inst.op != Op::IsConstant) return;
    inst.become(op::Constant{Literal::ofInteger(0)});
    changed = true;
  });
  return changed;
}

class ClosureResolver {
public:
  explicit ClosureResolver(Module& module) : module(module), specializer(module, effects) {}

  void resolveModule() {
    std::unordered_set<std::string_view> published;
    std::vector<Function*> pending = rootFunctions(module);
    while (!pending.empty()) {
      resolveReachable(std::move(pending));
      pending = publishClosureGlobals(module, published);
      for (const Function* reader : pending) expanded.erase(reader);
      // Only the readers that were resolved need it again. The others are dead, or will be reached in their turn.
      std::erase_if(pending, [&](const Function* reader) { return resolved.erase(reader) == 0; });
    }
    changed |= removeDeadFunctions(module);
  }

  void resolveWithCopies(Function& function) {
    for (std::vector<Function*> pending{&function}; !pending.empty();) {
      Function& next = *pending.back();
      pending.pop_back();
      resolve(next);
      for (Function* copy : specializer.takeCopies()) pending.push_back(copy);
    }
  }

  bool changed = false;

private:
  void resolveReachable(std::vector<Function*> pending) {
    // Resolving a function settles its `is_constant`s. A transparent one comes last, so that its callers inline it
    // first.
    std::vector<Function*> transparent;
    while (!pending.empty() || !transparent.empty()) {
      std::vector<Function*>& source = pending.empty() ? transparent : pending;
      Function& function = *source.back();
      source.pop_back();
      if (!resolved.insert(&function).second) continue;
      resolve(function);
      for (Function* needed : functionsNeededBy(function))
        (needed->isTransparent ? transparent : pending).push_back(needed);
    }
  }

  void resolve(Function& function) {
    if (!isStructured(function)) return;
    expand(function);
    if (settleConstantTests(function)) {
      changed = true;
      expanded.erase(&function);
      expand(function);
    }
    if (specializer.run(function)) {
      changed = true;
      removeDeadCode(function, effects);
    }
    if (bindCaptureDirections(module, function)) {
      changed = true;
      expanded.erase(&function);
      resolve(function);
    }
  }

  /// Inlines what must be inlined, and folds, until each closure that can be known here is.
  void expand(Function& function) {
    if (!expanded.insert(&function).second) return;
    auto shouldInline = [&](Function& callee, unsigned) {
      // A function that gives a closure is inlined even if it is `@recompute`: an unknown closure has no derivative.
      bool isNeeded = givesClosure(callee) ? callee.rules.empty() : callee.isTransparent && !mustStayWhole(callee);
      if (!isNeeded || !isStructured(callee) || isAlongCaptures(callee)) return false;
      if (effects.isRecursive(specializer.original(callee))) return false;
      expand(callee);
      return true;
    };
    changed |= simplifyAndInline(function, effects, shouldInline);
    while (mergeClosureChoices(module, function)) {
      changed = true;
      simplifyAndInline(function, effects, shouldInline);
    }
  }

  Module& module;
  EffectAnalysis effects;
  ClosureSpecializer specializer;
  std::unordered_set<const Function*> expanded;
  std::unordered_set<const Function*> resolved;
};

} // namespace

bool resolveClosures(Module& module, PassContext&) {
  ClosureResolver resolver(module);
  resolver.resolveModule();
  return resolver.changed;
}

bool resolveClosuresIn(Module& module, Function& function) {
  ClosureResolver resolver(module);
  resolver.resolveWithCopies(function);
  return resolver.changed;
}

} // namespace talus
