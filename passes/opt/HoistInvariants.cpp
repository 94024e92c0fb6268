// Moves pure scalar instructions out of the loops that do not change their operands.
//
//   for %i in 0 ..< %n {                 %y = multiply %x, %x
//     %y = multiply %x, %x        =>     for %i in 0 ..< %n { … }
//     …
//
// They then run even if the loop does not, so they must need no check. A call of the math library stays in its `if`.
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

/// `propagate-globals` flags the reads that cannot stop.
bool readsSetGlobal(const Inst& inst) { return inst.op == Op::GlobalGet && inst.has(Repeated); }

/// Whether it may run before a loop, though the loop may not run it at all.
bool canHoist(const Inst& inst, bool isConditional, const EffectAnalysis& effects) {
  if (readsSetGlobal(inst)) return true;
  return canSpeculate(inst) && !(isConditional && isSlowMath(inst)) && !effects.mayTrapNan(inst);
}

bool hoistFrom(Block& block, Builder& outside, bool isConditional, LoopInterior& interior,
               const EffectAnalysis& effects) {
  bool changed = false;
  size_t size = 0;
  for (Inst* inst : block.insts) {
    if (inst->op == Op::If)
      for (Block* arm : Choice(*inst).arms) changed |= hoistFrom(*arm, outside, true, interior, effects);
    if (canHoist(*inst, isConditional, effects) && interior.areInvariant(inst->operands)) {
      outside.insert(*inst);
      interior.release(*inst);
      changed = true;
    } else {
      block.insts[size++] = inst;
    }
  }
  block.insts.resize(size);
  return changed;
}

} // namespace

bool hoistInvariants(Function& function, EffectAnalysis& effects) {
  bool changed = false;
  LoopInterior interior;
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    if (!isLoop(inst)) return true;
    interior.enter(inst);
    changed |= hoistFrom(inst.body(), builder, false, interior, effects);
    return true;
  });
  return changed;
}

} // namespace talus
