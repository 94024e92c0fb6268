// `scale` tests its tangent for zero each time. Where a loop does not change the tangent, one test before it is enough:
// one copy of the loop then multiplies, and in the other the zero often folds the whole loop away.
#include "ir/Cloner.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

constexpr size_t largestLoop = 120;
constexpr size_t mostTangents = 4;

bool isPlainScale(const Inst& inst) {
  return inst.op == Op::Scale && !inst.has(EitherZero) && inst.operands[0]->type == inst.operands[1]->type;
}

Values invariantTangents(const Block& body, const LoopInterior& interior) {
  Values tangents;
  walk(body, [&](const Inst& inst) {
    if (!isPlainScale(inst)) return;
    Value* tangent = inst.operands[0];
    if (tangent->type.isFloat() && interior.isInvariant(tangent) && std::ranges::count(tangents, tangent) == 0)
      tangents.push_back(tangent);
  });
  return tangents;
}

template <class Change> void changeScales(const Inst& loop, const Values& tangents, Change change) {
  walk(loop.body(), [&](Inst& inst) {
    if (isPlainScale(inst) && std::ranges::count(tangents, inst.operands[0]) != 0) change(inst);
  });
}

} // namespace

bool unswitchScales(Function& function, EffectAnalysis&) {
  bool changed = false;
  Cloner cloner;
  LoopInterior interior;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (!isInnermostFor(inst) || sizeOf(inst.body()) > largestLoop) return true;
    interior.enter(inst);
    Values tangents = invariantTangents(inst.body(), interior);
    if (tangents.empty() || tangents.size() > mostTangents) return true;

    Value* noneIsZero = builder.boolean(true);
    for (Value* tangent : tangents)
      noneIsZero =
          builder.binary(Op::And, noneIsZero, builder.compare(Op::NotEqual, tangent, builder.real(tangent->type, 0)));
    auto copyLoop = [&](Builder& arm) -> Inst& {
      cloner.clone(arm, inst);
      return *arm.block->insts.back();
    };
    auto multiplying = [&](Builder& arm) {
      Inst& copy = copyLoop(arm);
      changeScales(copy, tangents, [](Inst& scale) { scale.op = Op::Multiply; });
      return copy.results;
    };
    auto withZero = [&](Builder& arm) {
      Value* zero = arm.real(tangents[0]->type, 0);
      Inst& copy = copyLoop(arm);
      if (tangents.size() == 1) changeScales(copy, tangents, [&](Inst& scale) { scale.operands[0] = zero; });
      return copy.results;
    };
    rewriter.replace(inst.results, builder.ifThenElse(noneIsZero, multiplying, withZero));
    changed = true;
    return false;
  });
  return changed;
}

} // namespace talus
