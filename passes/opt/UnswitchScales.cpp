// `scale` tests its tangent for zero each time. Where a loop does not change the tangent, one test before it is enough:
// one copy of the loop then multiplies, and in the other the zero often folds the whole loop away.
//
//   for … { … scale %t, %x … }     =>     if %t != 0 { for … { … multiply %t, %x … } }
//                                         else       { for … { … scale 0.0, %x … } }
//
// Only for a short innermost loop. For an `either_zero` the tangent must be finite too. Then, and with several such
// tangents, the second copy is the loop as it was.
#include "ir/Cloner.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <cmath>

namespace talus {
namespace {

constexpr size_t largestLoop = 120;
constexpr size_t mostTangents = 4;

bool isOfOneType(const Inst& inst) {
  auto scale = inst.match<op::Scale>();
  return scale && scale->tangent->type == scale->slope->type;
}

Values invariantTangents(const Block& body, const LoopInterior& interior) {
  Values tangents;
  walk(body, [&](const Inst& inst) {
    if (!isOfOneType(inst)) return;
    Value* tangent = inst.as<op::Scale>().tangent;
    if (tangent->type.isFloat() && interior.isInvariant(tangent) && std::ranges::count(tangents, tangent) == 0)
      tangents.push_back(tangent);
  });
  return tangents;
}

template <class Change> void changeScales(const Inst& loop, const Values& tangents, Change change) {
  walk(loop.body(), [&](Inst& inst) {
    if (isOfOneType(inst) && std::ranges::count(tangents, inst.as<op::Scale>().tangent.value) != 0) change(inst);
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
    bool testsSlopes = false;
    changeScales(inst, tangents, [&](const Inst& scale) { testsSlopes |= scale.has(EitherZero); });
    for (Value* tangent : testsSlopes ? tangents : Values()) {
      Value* size = builder.math(MathFunction::Abs, {tangent});
      noneIsZero =
          builder.binary(Op::And, noneIsZero, builder.compare(Op::Less, size, builder.real(size->type, INFINITY)));
    }
    auto copyLoop = [&](Builder& arm) -> Inst& {
      cloner.clone(arm, inst);
      return *arm.block->insts.back();
    };
    auto multiplying = [&](Builder& arm) {
      Inst& copy = copyLoop(arm);
      changeScales(copy, tangents, [](Inst& scale) {
        auto [tangent, slope] = scale.as<op::Scale>();
        scale.become(op::Multiply{tangent, slope});
      });
      return copy.results;
    };
    auto withZero = [&](Builder& arm) {
      Value* zero = arm.real(tangents[0]->type, 0);
      Inst& copy = copyLoop(arm);
      if (tangents.size() == 1 && !testsSlopes)
        changeScales(copy, tangents, [&](Inst& scale) { scale.set(&op::Scale::tangent, zero); });
      return copy.results;
    };
    rewriter.replace(inst.results, builder.ifThenElse(noneIsZero, multiplying, withZero));
    changed = true;
    return false;
  });
  return changed;
}

} // namespace talus
