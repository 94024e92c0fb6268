// An `array_repeat` need not write the elements that the next instruction sets without reading them.
//
//   %zeros = array_repeat 0.0, %n                    %room = array_allocate %n
//   matrix_product %zeros, %a, %b, …          =>     matrix_product [initializes] %room, %a, %b, …
//
// Likewise for a loop that sets the elements from 0 on. A loop that only copies another array can go altogether.
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool isZero(const Value* value) {
  auto splat = value->match<op::LaneSplat>();
  return realConstant(splat ? splat->operand.value : value) == 0.0 || value->definedBy(Op::Default);
}

bool overwriteSum(Builder& builder, Inst& product) {
  auto repeat = product.as<op::MatrixProduct>().sum->match<op::ArrayRepeat>();
  if (!repeat || !isZero(repeat->element)) return false;
  product.set(&op::MatrixProduct::sum, builder.allocate(product.result()->type, repeat->count));
  product.setFlag(Initializes);
  return true;
}

/// Where a loop overwrites an `array_repeat` from 0 on, fills only the elements from the loop's end on. Mostly there
/// are none, but that need not be known.
bool fillOnlyTheRest(Builder& before, Inst& inst, size_t position, const ValueTable<unsigned>& uses) {
  Loop loop(inst);
  const Inst* repeat = loop.initial[position]->definedBy(Op::ArrayRepeat);
  if (!repeat || uses.lookup(repeat->result()) != 1 || integerConstant(loop.begin) != 0) return false;
  auto [element, count] = repeat->as<op::ArrayRepeat>();
  Inst* update = elementwiseUpdate(loop, position, uses);
  if (!update || !element->type.isTrivial() || element->type.isAggregate()) return false;
  Value* fresh = before.allocate(repeat->result()->type, count);
  auto setElement = [&](Builder& body, Value* index, Values carried) {
    return Values{body.withElement(carried[0], index, element, Initializes)};
  };
  Value* firstUnset = greaterOf(before, loop.begin, loop.end);
  setInitial(inst, position, before.forLoop(firstUnset, count, {&fresh, 1}, setElement).front());
  update->setFlag(Initializes);
  return true;
}

/// The array that a loop copies into an `array_repeat`, or null if it does more. Such a loop is what is left of adding
/// an array to a new adjoint, which is all zeros.
Value* copiedArray(const Inst& inst, const ValueTable<unsigned>& uses) {
  Loop loop(inst);
  constexpr size_t readStoreAndYield = 3;
  if (inst.results.size() != 1 || loop.body.insts.size() != readStoreAndYield) return nullptr;
  if (integerConstant(loop.begin) != 0 || !loop.initial.front()->definedBy(Op::ArrayRepeat)) return nullptr;
  const Inst* update = elementwiseUpdate(loop, 0, uses);
  const Inst* read = update ? Access(*update).element->definedBy(Op::Extract) : nullptr;
  if (!read || elementSubscript(*read) != loop.index) return nullptr;
  // A source that is borrowed would be copied all the same.
  Value* source = Access(*read).base;
  return source->definedBy(Op::For) || source->definedBy(Op::MatrixProduct) ? source : nullptr;
}

/// Where the counts are all equal, the source is the result. `ownership` copies it only if it is needed again.
Values moveIfWhole(Builder& builder, const Inst& inst, Value* source) {
  Loop loop(inst);
  auto repeat = loop.initial.front()->def->as<op::ArrayRepeat>();
  Value* isWhole = builder.binary(Op::And, builder.compare(Op::Equal, loop.end, repeat.count),
                                  builder.compare(Op::Equal, loop.end, builder.count(source)));
  return builder.ifThenElse(
      isWhole, [&](Builder&) { return Values{source}; },
      [&](Builder& otherwise) {
        Value* filled = otherwise.value(repeat, source->type);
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
