#include "passes/autodiff/reverse/Sweep.h"

#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/OpGroups.h"
#include "passes/autodiff/Slopes.h"

#include <algorithm>

namespace talus::autodiff {

Sweep::Sweep(Differentiator& differentiator, const Prepared& source, Values givenParameters, bool isSplit,
             const Indices& undoneParameters)
    : differentiator(differentiator), function(*source.function), activity(source.activity), zeros(source.zeros),
      facts(function, isSplit), policy(facts, std::move(givenParameters)),
      undone(differentiator, function, activity, facts, undoneParameters),
      primals(differentiator, function, facts, policy), adjoints(differentiator.tangents, activity, facts, primals),
      rollback(undone, facts, primals) {}

void Sweep::block(Builder& builder, Block& forward, const Values& outputs, const Values& seeds) {
  for (size_t i = 0; i < outputs.size(); ++i)
    if (seeds[i]) adjoints.add(builder, outputs[i], seeds[i]);
  rollback.storeTaken(forward.terminator());
  std::vector<Inst*> insts = forward.insts;
  for (size_t i = insts.size() - 1; i-- > 0;) {
    Inst& inst = *insts[i];
    bool writes = primals.isDirect() && differentiator.effects.mayWrite(inst);
    bool hasAdjoint = std::ranges::any_of(inst.results, [&](Value* result) { return adjoints.of(result); });
    // Calls and control flow undo their changes in the course of their reverse.
    bool isCompound = inst.op == Op::Apply || !inst.regions.empty();
    builder.location = inst.location;
    if (undone.inverts(inst) && !isCompound) rollback.undo(builder, inst);
    if (hasAdjoint || (isCompound && undone.inverts(inst))) instruction(builder, inst);
    if (undone.areChangedBy(inst)) rollback.storeTaken(inst);
    primals.passOver(inst, writes);
  }
}

void Sweep::instruction(Builder& builder, Inst& inst) {
  switch (inst.op) {
  case SLOPED_OPS: return arithmetic(builder, inst);
  case Op::Convert: {
    Value* operand = inst.as<op::Convert>().operand;
    return adjoints.add(builder, operand, builder.convert(adjoints.of(inst.result()), operand->type));
  }
  case Op::Select: return select(builder, inst);
  case Op::Extract: {
    Access access(inst);
    return adjoints.addAt(builder, access.base, access.path, access.subscripts, adjoints.of(inst.result()));
  }
  case Op::Update: return update(builder, inst);
  case Op::Take: return take(builder, inst);
  case Op::ArrayLiteral: return literal(builder, inst);
  case Op::ArrayRepeat: return repeat(builder, inst);
  case Op::ArrayAppend: return appendElement(builder, inst);
  case Op::ArrayDropLast: return dropLast(builder, inst);
  case Op::MatrixProduct: return matrixProduct(builder, inst);
  case Op::If: return branch(builder, inst);
  case Op::For:
  case Op::While: return loop(builder, inst);
  case Op::Apply: return call(builder, inst);
  case Op::WithRule: return rule(builder, inst);
  case Op::Vjp: return reverseOperator(builder, inst);
  case Op::ParallelMap: return parallelMap(builder, inst);
  case FUNCTION_VALUE_OPS: refuseFunctionValue(inst, activity);
  // An aggregate only goes into an array, and `distribute` takes the element's adjoint straight to its fields.
  case Op::Aggregate:
  case Op::WithoutDerivative:
  case NEVER_ACTIVE_OPS:
  case LINEAR_OPERATOR_OPS:
  case PREPARED_AWAY_OPS:
  case OTHER_STAGE_OPS: refuseInstruction(inst);
  }
}

void Sweep::arithmetic(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  Formulas formulas(builder, Formulas::Final);
  // The slope of a sine is a cosine, which the forward code may have computed too; and the other way round.
  if (const Inst* partner = facts.partnerOf(inst)) {
    Operation restored = partner->withOperands(primals.restore(partner->operands));
    formulas.remember(std::move(restored), primals.restore(partner->result()));
  }
  for (int operand : activity.activeAmong(inst.operands)) {
    Partial partial{inst, static_cast<size_t>(operand), zeros.mayCutOff(inst, operand)};
    Value* slope = slopeOf(partial, formulas, [&](Value* value) { return primals.restore(value); });
    Value* addend = applySlope(builder, partial, adjoint, slope);
    if (choosesAnOperand(inst) || adjoints.isOftenZero(adjoint)) adjoints.markOftenZero(addend);
    adjoints.add(builder, inst.operands[operand], addend);
  }
}

/// Of numbers. `arrangeArrays` has turned a `select` of arrays into an `if`.
void Sweep::select(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  auto choice = inst.as<op::Select>();
  Value* condition = primals.restore(choice.condition);
  for (bool ifTrue : {true, false}) {
    Value* source = ifTrue ? choice.ifTrue : choice.ifFalse;
    if (!activity.isActive(source)) continue;
    Value* zero = builder.real(source->type, 0);
    Value* addend = builder.select(condition, ifTrue ? adjoint : zero, ifTrue ? zero : adjoint);
    adjoints.markOftenZero(addend);
    adjoints.add(builder, source, addend);
  }
}

} // namespace talus::autodiff
