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
  inst.operands[2 + position] = before.forLoop(
      greaterOf(before, loop.begin, loop.end), count, {&fresh, 1}, [&](Builder& body, Value* index, Values carried) {
        return Values{body.withElement(carried[0], index, element, Initializes)};
      })[0];
  update->attributes.flags |= Initializes;
  return true;
}

/// The array that a loop copies into a new one, as it does once it has been seen to add to zeros. Null if it does more.
Value* copiedArray(const Inst& inst, const ValueTable<unsigned>& uses) {
  Loop loop(inst);
  constexpr size_t readStoreAndYield = 3;
  if (inst.results.size() != 1 || loop.body.insts.size() != readStoreAndYield) return nullptr;
  if (integerConstant(loop.begin) != 0 || !loop.initial[0]->definedBy(Op::ArrayRepeat)) return nullptr;
  const Inst* update = elementwiseUpdate(loop, 0, uses);
  const Inst* read = update ? Access(*update).element->definedBy(Op::Extract) : nullptr;
  if (!read || read->attributes.indices.size() != 1 || read->operands.back() != loop.index) return nullptr;
  // A source that is borrowed would be copied all the same.
  Value* source = read->operands[0];
  return source->definedBy(Op::For) || source->definedBy(Op::MatrixProduct) ? source : nullptr;
}

/// Where the counts are all equal, the source is the result. `ownership` copies it only if it is needed again.
Values moveIfWhole(Builder& builder, const Inst& inst, Value* source) {
  Loop loop(inst);
  const Inst& repeat = *loop.initial[0]->def;
  Value* isWhole = builder.binary(Op::And, builder.compare(Op::Equal, loop.end, repeat.operands[1]),
                                  builder.compare(Op::Equal, loop.end, builder.count(source)));
  return builder.ifThenElse(
      isWhole, [&](Builder&) { return Values{source}; },
      [&](Builder& otherwise) {
        Value* filled = otherwise.value(Op::ArrayRepeat, repeat.operands, source->type);
        return otherwise.forLoop(loop.begin, loop.end, {&filled, 1}, [&](Builder& body, Value* index, Values carried) {
          return Values{body.withElement(carried[0], index, body.elementAt(source, index))};
        });
      });
}

} // namespace

bool skipFills(Function& function, EffectAnalysis&) {
  bool changed = false;
  ValueTable<unsigned> uses = countUses(function);
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (Value* source = inst.op == Op::For ? copiedArray(inst, uses) : nullptr) {
      rewriter.replace(inst.results, moveIfWhole(builder, inst, source));
      changed = true;
      return false;
    }
    if (inst.op == Op::MatrixProduct) changed |= overwriteSum(builder, inst);
    for (size_t i = 0; inst.op == Op::For && i < inst.results.size(); ++i)
      changed |= fillOnlyTheRest(builder, inst, i, uses);
    return true;
  });
  return changed;
}

} // namespace talus
