// Turns an `if` with short, pure arms into `select`s, so that a loop around it can be vectorized.
//
//   %y = if %c { yield (negate %x) } else { yield %x }   =>   %y = select %c, (negate %x), %x
//
// Both arms then always run, so neither may stop, allocate, or call the math library.
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

constexpr size_t longestArm = 4;

bool isShortAndPure(const Block& arm, const EffectAnalysis& effects) {
  auto isCheap = [&](const Inst* inst) {
    return canSpeculate(*inst) && !isSlowMath(*inst) && !effects.mayTrapNan(*inst);
  };
  return allButTerminator(arm).size() <= longestArm && std::ranges::all_of(allButTerminator(arm), isCheap);
}

bool canConvert(const Inst& inst, const EffectAnalysis& effects) {
  return inst.op == Op::If && isShortAndPure(inst.body(0), effects) && isShortAndPure(inst.body(1), effects) &&
         std::ranges::all_of(inst.results, [](const Value* result) { return result->type.isTrivial(); });
}

/// What a loop computes on its way out is needed only once, and its derivatives are much longer than it is.
ValueTable<bool> findExitConditions(const Function& function) {
  ValueTable<bool> endsLoop;
  walk(function, [&](const Inst& inst) {
    if (inst.op != Op::While) return;
    Value* again = Loop(inst).again;
    auto opposite = again->match<op::Not>();
    endsLoop[opposite ? opposite->operand.value : again] = true;
  });
  return endsLoop;
}

bool computesReals(const Inst& choice) {
  bool found = false;
  walk(choice, [&](const Inst& inst) { found |= isScalarOp(inst.op) && inst.result()->type.isFloat(); });
  return found;
}

} // namespace

bool convertIfs(Function& function, EffectAnalysis& effects) {
  bool changed = false;
  ValueTable<bool> endsLoop = findExitConditions(function);
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (!canConvert(inst, effects) || (endsLoop.lookup(Choice(inst).condition) && computesReals(inst))) return true;
    Choice choice(inst);
    for (const Block* arm : choice.arms) builder.insert(allButTerminator(*arm));
    for (const Value* result : inst.results)
      rewriter.replace(result, builder.select(choice.condition, choice.yielded(0, result), choice.yielded(1, result)));
    changed = true;
    return false;
  });
  return changed;
}

} // namespace talus
