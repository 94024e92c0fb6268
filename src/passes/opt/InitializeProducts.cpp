// A product that is added to zeros sets its result instead, so the zeros are neither written nor read.
#include "ir/Views.h"
#include "passes/opt/OptimizerPasses.h"
#include "passes/opt/Rewriting.h"

namespace talus {
namespace {

bool isZero(const Value* value) {
  if (const Inst* splat = value->definedBy(Op::LaneSplat)) value = splat->operands[0];
  const Inst* constant = value->definedBy(Op::Constant);
  return value->definedBy(Op::Default) || (constant && value->type.isFloat() && constant->attributes.real == 0);
}

} // namespace

bool initializeProducts(Function& function, EffectAnalysis& /*effects*/) {
  bool changed = false;
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    const Inst* zeros = inst.op == Op::MatrixProduct ? MatrixProduct(inst).sum->definedBy(Op::ArrayRepeat) : nullptr;
    if (!zeros || !isZero(zeros->operands[0])) return true;
    builder.location = inst.location;
    inst.operands[0] = builder.value(Op::ArrayAllocate, {zeros->operands[1]}, zeros->result()->type);
    inst.attributes.flags |= Initializes;
    changed = true;
    return true;
  });
  return changed;
}

} // namespace talus
