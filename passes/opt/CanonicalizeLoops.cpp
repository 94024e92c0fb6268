// Computes from a `for`'s index what the loop carried along, so that a reverse pass need not store it.
//
//   for %i in 0 ..< %n (%k = %start, %a = []) {        for %i in 0 ..< %n (%a = array_allocate %n) {
//     %b = array_append %a, %x                           %k = add %start, (multiply %i, 2)
//     yield (add %k, 2), %b                       =>     %b = update [initializes] %a[%i], %x
//   }                                                    yield %b
//                                                      }
//
// It also starts an array that the loop overwrites from `array_allocate`, which is the form that `fuse-loops` looks
// for. The comment on each step gives its condition.
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Affine.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/Checkpoints.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/ExitValues.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool isEmptyArray(const Value* array) {
  auto literal = array->match<op::ArrayLiteral>();
  return array->definedBy(Op::Default) || (literal && literal->elements.empty());
}

class LoopCanonicalizer {
public:
  LoopCanonicalizer(Function& function, EffectAnalysis& effects)
      : function(function), effects(effects), rewriter(function), counts(function), uses(countUses(function)) {}

  bool run() {
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (auto read = inst.match<op::Extract>()) lastReads[read->base] = &inst;
      if (inst.op == Op::For) visitLoop(builder, inst);
      if (inst.op == Op::While) changed |= ignoreExitValues(inst, uses);
      return true;
    });
    if (changed) rewriter.applyReplacements();
    return changed;
  }

private:
  void visitLoop(Builder& before, Inst& inst) {
    interior.enter(inst);
    Builder inside = before.atStartOf(inst.body());
    std::vector<bool> kept;
    for (size_t i = 0; i < inst.results.size(); ++i) {
      kept.push_back(!deriveCounter(before, inside, inst, i));
      changed |= forwardRepeatedElement(inst, i);
      if (kept.back() && repeatInstead(before, inst, i)) {
        changed = true;
        continue;
      }
      changed |= !kept.back() || allocateForAppends(before, inside, inst, i) || allocateIfOverwritten(before, inst, i);
    }
    keepResults(inst, kept);
  }

  /// How many iterations came before the current one.
  static Value* finishedTrips(Builder& inside, const Inst& inst) {
    Loop loop(inst);
    if (!inst.has(Reversed)) return inside.subtract(loop.index, loop.begin);
    return inside.subtract(inside.add(loop.end, inside.integer(-1)), loop.index);
  }

  /// After t iterations, `k += step` has made k its initial value + t · step.
  bool deriveCounter(Builder& before, Builder& inside, const Inst& inst, size_t position) {
    Loop loop(inst);
    auto counter = counterAt(loop, position, [&](const Value* value) { return interior.isInvariant(value); });
    if (!counter) return false;
    auto after = [&](Builder& builder, Value* trips) {
      return builder.binary(counter->op, loop.initial[position], builder.multiply(trips, counter->step));
    };
    rewriter.replace(loop.carried[position], after(inside, finishedTrips(inside, inst)));
    rewriter.replace(inst.results[position], after(before, tripCount(before, loop)));
    return true;
  }

  /// A new array whose elements are all set to one number is an `array_repeat`.
  bool repeatInstead(Builder& before, const Inst& inst, size_t position) {
    Loop loop(inst);
    auto allocation = loop.initial[position]->match<op::ArrayAllocate>();
    const Inst* update = elementwiseUpdate(loop, position, uses);
    if (!allocation || !update || allocation->count != loop.end || integerConstant(loop.begin) != 0) return false;
    Value* element = Access(*update).element;
    if (!element->type.isTrivial() || !interior.isInvariant(element)) return false;
    Value* array = inst.results[position];
    rewriter.replace(array, before.value(op::ArrayRepeat{element, loop.end}, array->type));
    return true;
  }

  /// If `a[i + c] += …` is all that the loop does with an `array_repeat`, such as a new adjoint, each read comes before
  /// the only write to its element. So it gives the repeated number.
  bool forwardRepeatedElement(const Inst& inst, size_t position) {
    Loop loop(inst);
    Value* array = loop.carried[position];
    auto repeat = loop.initial[position]->match<op::ArrayRepeat>();
    const Inst* update = loop.next[position]->definedBy(Op::Update);
    if (!repeat || !update || Access(*update).base != array || uses.lookup(array) != 2) return false;
    Type element = array->type.element();
    bool isNumber = element.isFloat() || element.is(TypeKind::Lanes);
    Value* subscript = elementSubscript(*update);
    if (!isNumber || !subscript || Offset(subscript).base != loop.index) return false;
    const Inst* read = lastReads.lookup(array);
    if (!read || elementSubscript(*read) != subscript) return false;
    rewriter.replace(read->result(), repeat->element);
    --uses[array];
    return true;
  }

  /// An empty array that gets one element in each iteration can be allocated whole.
  bool allocateForAppends(Builder& before, Builder& inside, Inst& inst, size_t position) {
    Loop loop(inst);
    Value* array = loop.carried[position];
    Inst* append = loop.next[position]->definedBy(Op::ArrayAppend);
    if (!append || append->as<op::ArrayAppend>().array != array || !isEmptyArray(loop.initial[position])) return false;
    if (uses.lookup(array) != 1 || uses.lookup(append->result()) != 1 || checkpointOf(loop.body)) return false;
    // A loop with output may be meant to run until it is stopped, and so have a bound that no memory could hold.
    if (effects.mayWrite(inst)) return false;
    Value* place = finishedTrips(inside, inst);
    append->become(op::Update{array, {indexStep}, {place}, append->as<op::ArrayAppend>().element});
    startAnew(before, inst, position, tripCount(before, loop), *append);
    return true;
  }

  /// If the loop sets an array's elements up to its end without reading any, it needs none of their old values.
  bool allocateIfOverwritten(Builder& before, Inst& inst, size_t position) {
    Loop loop(inst);
    Inst* update = elementwiseUpdate(loop, position, uses);
    if (!update || update->has(Initializes) || Access(*update).element->type.isAggregate()) return false;
    Value* initial = loop.initial[position];
    auto counted = loop.end->match<op::ArrayCount>();
    Value* count = counted ? counts.origin(counted->array) : loop.end;
    auto begin = integerConstant(loop.begin);
    if (counts.origin(initial) != count || begin.value_or(-1) < 0 || checkpointOf(loop.body)) return false;
    if (isCopiedOnEntry(inst, initial)) {
      Value* fresh = startAnew(before, inst, position, loop.end, *update);
      setInitial(inst, position, copyFirstElements(before, loop, initial, fresh));
      return true;
    }
    // An array that is its own origin was made elsewhere, as by the caller. Filling it in place saves an allocation.
    if (initial == count || *begin > 1) return false;
    if (*begin == 1) return allocateAfterFirst(*initial, *update);
    startAnew(before, inst, position, loop.end, *update);
    return true;
  }

  /// Whether the loop would have to work on a copy: the array is borrowed, or the body also reads it as it was.
  bool isCopiedOnEntry(const Inst& loop, const Value* array) const {
    const Values& parameters = function.entry().arguments;
    if (array->index < parameters.size() && parameters[array->index] == array &&
        !function.parameters[array->index].owned)
      return true;
    bool isRead = false;
    walk(loop.body(), [&](const Inst& inst) { isRead |= std::ranges::count(inst.operands, array) != 0; });
    return isRead || array->definedBy(Op::Extract) || array->definedBy(Op::GlobalGet);
  }

  /// Copies the elements before those that the loop sets.
  static Value* copyFirstElements(Builder& before, const Loop& loop, Value* source, Value* fresh) {
    Value* count = before.select(before.compare(Op::LessEqual, loop.begin, loop.end), loop.begin, loop.end);
    return before.forLoop(before.integer(0), count, {&fresh, 1}, [&](Builder& body, Value* index, Values carried) {
      return Values{body.withElement(carried[0], index, body.elementAt(source, index), Initializes)};
    })[0];
  }

  /// A new array whose first element is set just before the loop that sets the rest.
  bool allocateAfterFirst(const Value& initial, Inst& update) {
    Inst* first = initial.definedBy(Op::Update);
    Value* subscript = first ? elementSubscript(*first) : nullptr;
    if (!subscript || integerConstant(subscript) != 0) return false;
    Inst* repeat = Access(*first).base->definedBy(Op::ArrayRepeat);
    if (!repeat || uses.lookup(&initial) != 1 || uses.lookup(repeat->result()) != 1) return false;
    repeat->become(op::ArrayAllocate{repeat->as<op::ArrayRepeat>().count});
    for (Inst* setter : {first, &update}) setter->setFlag(Initializes);
    return true;
  }

  /// Makes the loop start from a new array, which `update` initializes. Gives that array.
  static Value* startAnew(Builder& before, Inst& loop, size_t position, Value* count, Inst& update) {
    update.setFlag(Initializes);
    Value* fresh = before.allocate(update.result()->type, count);
    setInitial(loop, position, fresh);
    return fresh;
  }

  Function& function;
  EffectAnalysis& effects;
  Rewriter rewriter;
  ArrayCounts counts;
  ValueTable<unsigned> uses;
  ValueTable<const Inst*> lastReads;
  LoopInterior interior;
  bool changed = false;
};

} // namespace

bool canonicalizeLoops(Function& function, EffectAnalysis& effects) {
  return LoopCanonicalizer(function, effects).run();
}

} // namespace talus
