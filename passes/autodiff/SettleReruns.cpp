// The pass `settle-reruns`. The library puts pairs of brackets around code that may run twice: to mute it, to record
// its calls of C, or to replay them (see Reruns.h). Around code with no effect a pair does nothing, but would keep that
// code from being moved or removed. So the pair goes:
//
//   apply %talus_begin_recording
//   %y = apply %f, %x                           =>    %y = apply %f, %x
//   %recording = apply %talus_end_recording           %recording = default
//
// Both brackets must stand in one block, and nothing between them may write. The pass first marks the rules that may
// call C (see RuleMarks.h).
#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "passes/Passes.h"
#include "passes/analysis/CallGraph.h"
#include "passes/analysis/Effects.h"
#include "passes/autodiff/RuleMarks.h"

#include <unordered_set>

namespace talus {
namespace {

enum class Bracket : uint8_t { None, Opens, Closes };

Bracket bracketOf(const Inst& inst) {
  if (inst.op == Op::BeginMute) return Bracket::Opens;
  if (inst.op == Op::EndMute) return Bracket::Closes;
  const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
  if (!callee) return Bracket::None;
  auto is = [&](RuntimeFunction function) { return callee->name == symbolOf(function); };
  using enum RuntimeFunction;
  if (is(BeginRecording) || is(BeginRerun) || is(BeginSweeps) || is(BeginSweep)) return Bracket::Opens;
  return is(EndRecording) || is(EndRerun) || is(EndSweeps) || is(EndSweep) ? Bracket::Closes : Bracket::None;
}

class BracketRemover {
public:
  void visit(Block& block) {
    std::vector<Open> open;
    std::unordered_set<const Inst*> needless;
    for (Inst* inst : block.insts) {
      for (const Region& region : inst->regions) visit(*region.front());
      Bracket bracket = bracketOf(*inst);
      if (bracket == Bracket::Opens) open.push_back({inst});
      if (open.empty()) continue;
      if (bracket == Bracket::None && effects.mayWrite(*inst))
        for (Open& around : open) around.holdsEffect = true;
      if (bracket != Bracket::Closes) continue;
      if (!open.back().holdsEffect) needless.insert({open.back().inst, inst});
      open.pop_back();
    }
    changed |= !needless.empty();
    std::erase_if(block.insts, [&](const Inst* inst) { return needless.contains(inst) && inst->results.empty(); });
    // Those that are left end a recording, which is empty.
    for (Inst* inst : block.insts)
      if (needless.contains(inst)) inst->become(op::Default{});
  }

  bool changed = false;

private:
  struct Open {
    const Inst* inst;
    bool holdsEffect = false;
  };

  EffectAnalysis effects;
};

} // namespace

bool settleReruns(Module& module, PassContext& /*context*/) {
  bool marked = autodiff::markRules(module);
  BracketRemover remover;
  // Callees go first, since the brackets that they lose would count as effects in their callers.
  for (const Component& component : componentsBottomUp(module.functions()))
    for (Function* function : component.members)
      if (!function->isDeclaration()) remover.visit(function->entry());
  return marked || remover.changed;
}

} // namespace talus
