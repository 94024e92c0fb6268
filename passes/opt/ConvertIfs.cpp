#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

constexpr size_t longestArm = 4;

bool isShortAndPure(const Block& arm, const EffectAnalysis& effects) {
  auto isCheap = [&](const Inst* inst) {
    return canSpeculate(*inst) && !isSlowMath(*inst) && !effects.mayTrapNan(*inst);
  };
  return arm.insts.size() <= longestArm + 1 && std::all_of(arm.insts.begin(), arm.insts.end() - 1, isCheap);
}

bool canConvert(const Inst& inst, const EffectAnalysis& effects) {
  return inst.op == Op::If && isShortAndPure(inst.body(0), effects) && isShortAndPure(inst.body(1), effects) &&
         std::ranges::all_of(inst.results, [](const Value* result) { return result->type.isTrivial(); });
}

} // namespace

bool convertIfs(Function& function, EffectAnalysis& effects) {
  bool changed = false;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (!canConvert(inst, effects)) return true;
    std::vector<Inst*>& insts = builder.block->insts;
    for (size_t arm : {0, 1}) insts.insert(insts.end(), inst.body(arm).insts.begin(), inst.body(arm).insts.end() - 1);
    for (const Value* result : inst.results) {
      auto yielded = [&](size_t arm) { return inst.body(arm).terminator().operands[result->index]; };
      rewriter.replace(result, builder.select(inst.operands[0], yielded(0), yielded(1)));
    }
    changed = true;
    return false;
  });
  return changed;
}

} // namespace talus
