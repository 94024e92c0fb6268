// Code that runs a second time, muted: the closures that `pullback` and `differential` give, and recomputed code.
#include "passes/autodiff/Reruns.h"

#include "ir/Views.h"
#include "passes/autodiff/Checks.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Positions.h"

namespace talus {

TALUS_DIAGNOSTIC(RerunCouldDiffer, "a pullback or differential runs its function again, and this one could then take "
                                   "another path; use 'gradient' or 'derivative', or draw such values beforehand");
TALUS_DIAGNOSTIC(ResultCouldDiffer, "'{}' may give another result each time");

const Inst* autodiff::unrepeatableCall(const Function& function) {
  std::vector<const Function*> pending{&function};
  std::unordered_set<const Function*> seen{&function};
  const Inst* found = nullptr;
  while (!pending.empty() && !found) {
    const Function& caller = *pending.back();
    pending.pop_back();
    UnusedResults unused(caller);
    walk(caller, [&](const Inst& inst) {
      const Function* callee = isCall(inst.op) ? Call(inst).direct() : nullptr;
      if (!callee) return;
      if (seen.insert(callee).second) pending.push_back(callee);
      // What takes a floating-point number, as the functions of libm do, is taken to be a function of it.
      bool isStateful = callee->convention == Convention::C && floatPositions(callee->parameters).empty();
      if (isStateful && !unused.all(inst)) found = &inst;
    });
  }
  return found;
}

namespace {

class RerunCheck {
public:
  explicit RerunCheck(Diagnostics& diagnostics) : diagnostics(diagnostics) {}

  void visit(Block& block) {
    std::unordered_set<const Inst*> needless;
    const Inst* start = nullptr;
    bool writes = false;
    for (const Inst* inst : block.insts) {
      for (const Region& region : inst->regions) visit(*region.front());
      if (inst->op == Op::Mute) {
        bool begins = inst->attributes.integer > 0;
        if (!begins && start && !writes) needless.insert({start, inst});
        start = begins ? inst : nullptr;
        writes = false;
      } else if (start && effects.mayWrite(*inst)) {
        writes = true;
        if (inst->op == Op::Jvp || inst->op == Op::Vjp) checkRepeatable(*inst);
      }
    }
    changed |= std::erase_if(block.insts, [&](const Inst* inst) { return needless.contains(inst); }) > 0;
  }

  bool changed = false;

private:
  void checkRepeatable(const Inst& inst) {
    const Inst* call = Call(inst).direct() ? autodiff::unrepeatableCall(*Call(inst).direct()) : nullptr;
    if (!call) return;
    diagnostics.error(inst.location ? inst.location : Call(inst).direct()->location, RerunCouldDiffer);
    diagnostics.note(call->location, ResultCouldDiffer, Call(*call).direct()->sourceName);
  }

  Diagnostics& diagnostics;
  EffectAnalysis effects;
};

} // namespace

bool settleReruns(Module& module, PassContext& context) {
  RerunCheck check(context.diagnostics);
  for (Function* function : module.functions())
    if (!function->isDeclaration()) check.visit(function->entry());
  return check.changed;
}

} // namespace talus
