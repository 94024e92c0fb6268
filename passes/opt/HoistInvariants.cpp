// Moves pure scalar instructions out of the loops that do not change their operands.
//
//   for %i in 0 ..< %n {                 %y = multiply %x, %x
//     %y = multiply %x, %x        =>     for %i in 0 ..< %n { … }
//     …
//
// They then run even if the loop does not, so they must need no check. A call of the math library stays in its `if`,
// but for a `while`, nearly all of whose body is in one. So do lanes, since any use of the widest registers slows the
// processor for a while.
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

/// `propagate-globals` flags the reads that cannot stop.
bool readsSetGlobal(const Inst& inst) { return inst.op == Op::GlobalGet && inst.has(Repeated); }

/// Whether it may run before a loop, though the loop may not run it at all.
bool canHoist(const Inst& inst, const Inst& loop, bool isConditional, const EffectAnalysis& effects) {
  if (readsSetGlobal(inst)) return true;
  if (!canSpeculate(inst) || effects.mayTrapNan(inst)) return false;
  return !isConditional || !((isSlowMath(inst) && loop.op == Op::For) || inst.result()->type.is(TypeKind::Lanes));
}

bool hoistFrom(Block& block, const Inst& loop, Builder& outside, bool isConditional, LoopInterior& interior,
               const EffectAnalysis& effects) {
  bool changed = false;
  size_t size = 0;
  for (Inst* inst : block.insts) {
    if (inst->op == Op::If)
      for (Block* arm : Choice(*inst).arms) changed |= hoistFrom(*arm, loop, outside, true, interior, effects);
    if (canHoist(*inst, loop, isConditional, effects) && interior.areInvariant(inst->operands)) {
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
    changed |= hoistFrom(inst.body(), inst, builder, false, interior, effects);
    return true;
  });
  return changed;
}

} // namespace talus
