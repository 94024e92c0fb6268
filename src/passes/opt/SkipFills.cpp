// An `array_repeat` need not write the elements that the next instruction sets without reading them.
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool isZero(const Value* value) {
  return realConstant(value->definedBy(Op::LaneSplat) ? value->def->operands[0] : value) == 0.0 ||
         value->definedBy(Op::Default);
}

bool overwriteSum(Builder& builder, Inst& product) {
  const Inst* repeat = MatrixProduct(product).sum->definedBy(Op::ArrayRepeat);
  if (!repeat || !isZero(repeat->operands[0])) return false;
  product.operands[0] = builder.value(Op::ArrayAllocate, {repeat->operands[1]}, product.result()->type);
  product.attributes.flags |= Initializes;
  return true;
}

/// The loop sets the elements up to its end. That is mostly the count, but the two need not be known to be equal.
bool fillOnlyTheRest(Builder& before, Inst& inst, size_t position, const ValueTable<unsigned>& uses) {
  Loop loop(inst);
  const Inst* repeat = loop.initial[position]->definedBy(Op::ArrayRepeat);
  if (!repeat || uses.lookup(repeat->result()) != 1 || integerConstant(loop.begin) != 0) return false;
  Value* element = repeat->operands[0];
  Value* count = repeat->operands[1];
  Inst* update = elementwiseUpdate(loop, position, uses);
  if (!update || !element->type.isTrivial() || element->type.isAggregate()) return false;
  Value* fresh = before.value(Op::ArrayAllocate, {count}, repeat->result()->type);
  inst.operands[2 + position] = before.forLoop(greaterOf(before, loop.begin, loop.end), count, {&fresh, 1},
                                               [&](Builder& body, Value* index, Values carried) {
                                                 return Values{body.withElement(carried[0], index, element, Initializes)};
                                               })[0];
  update->attributes.flags |= Initializes;
  return true;
}

} // namespace

bool skipFills(Function& function, EffectAnalysis&) {
  bool changed = false;
  ValueTable<unsigned> uses = countUses(function);
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    if (inst.op == Op::MatrixProduct) changed |= overwriteSum(builder, inst);
    for (size_t i = 0; inst.op == Op::For && i < inst.results.size(); ++i)
      changed |= fillOnlyTheRest(builder, inst, i, uses);
    return true;
  });
  return changed;
}

} // namespace talus
