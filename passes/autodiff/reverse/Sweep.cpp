#include "passes/autodiff/reverse/Sweep.h"

#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Slopes.h"

#include <algorithm>

namespace talus::autodiff {

Sweep::Sweep(Differentiator& differentiator, const Prepared& source, Values givenParameters, bool isSplit)
    : differentiator(differentiator), function(*source.function), activity(source.activity), facts(function, isSplit),
      policy(facts, std::move(givenParameters)), explanation(differentiator.options.explanation),
      primals(differentiator, function, facts, policy, explanation),
      adjoints(differentiator.tangents, activity, facts, primals) {}

void Sweep::block(Builder& builder, Block& forward, const Values& outputs, const Values& seeds) {
  for (size_t i = 0; i < outputs.size(); ++i)
    if (seeds[i]) adjoints.add(builder, outputs[i], seeds[i]);
  std::vector<Inst*> insts = forward.insts;
  for (size_t i = insts.size() - 1; i-- > 0;) {
    Inst& inst = *insts[i];
    bool writes = primals.isDirect() && differentiator.effects.mayWrite(inst);
    if (std::ranges::any_of(inst.results, [&](Value* result) { return adjoints.of(result); })) {
      builder.location = inst.location;
      instruction(builder, inst);
    }
    primals.passOver(inst, writes);
  }
}

void Sweep::instruction(Builder& builder, Inst& inst) {
  if (hasSlopes(inst)) return arithmetic(builder, inst);
  switch (inst.op) {
  case Op::Convert:
    return adjoints.add(builder, inst.operands[0], builder.convert(adjoints.of(inst.result()), inst.operands[0]->type));
  case Op::Select: return select(builder, inst);
  // Only one of `aliasConstantArrays` has an adjoint, which is dropped.
  case Op::WithoutDerivative: return;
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
  default: refuse(inst, activity);
  }
}

void Sweep::arithmetic(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  Formulas formulas(builder);
  if (const Inst* partner = facts.partnerOf(inst))
    formulas.remember(*partner, primals.restore(partner->operands), primals.restore(partner->result()));
  for (int operand : activity.activeAmong(inst.operands)) {
    Value* slope = slopeOf(inst, operand, formulas, [&](Value* value) { return primals.restore(value); });
    Value* addend = applySlope(builder, inst, operand, adjoint, slope);
    if (choosesAnOperand(inst) || adjoints.isOftenZero(adjoint)) adjoints.markOftenZero(addend);
    adjoints.add(builder, inst.operands[operand], addend);
  }
}

void Sweep::select(Builder& builder, const Inst& inst) {
  Value* adjoint = adjoints.of(inst.result());
  Value* condition = primals.restore(inst.operands[0]);
  for (int operand : activity.activeAmong(inst.operands)) {
    Value* source = inst.operands[operand];
    auto chosen = [&](Builder&) { return Values{adjoint}; };
    auto other = [&](Builder& inner) { return Values{primals.zeroLike(inner, source)}; };
    Value* addend = nullptr;
    if (source->type.isFloat()) {
      Value* zero = builder.real(source->type, 0);
      addend = builder.select(condition, operand == 1 ? adjoint : zero, operand == 1 ? zero : adjoint);
    } else {
      addend = (operand == 1 ? builder.ifThenElse(condition, chosen, other)
                             : builder.ifThenElse(condition, other, chosen))[0];
    }
    adjoints.markOftenZero(addend);
    adjoints.add(builder, source, addend);
  }
}

} // namespace talus::autodiff
