// A value that follows from the index need not be carried, and so need not be stored for a reverse pass.
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/IntegerFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool isEmptyArray(const Value* array) {
  return array->definedBy(Op::Default) || (array->definedBy(Op::ArrayLiteral) && array->def->operands.empty());
}

class LoopCanonicalizer {
public:
  LoopCanonicalizer(Function& function, EffectAnalysis& effects)
      : function(function), effects(effects), rewriter(function), counts(function), uses(countUses(function)) {}

  bool run() {
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (inst.op == Op::Extract) lastReads[inst.operands[0]] = &inst;
      if (inst.op == Op::For) visitLoop(builder, inst);
      return true;
    });
    if (changed) rewriter.applyReplacements();
    return changed;
  }

private:
  void visitLoop(Builder& before, Inst& inst) {
    interior.enter(inst);
    Block prefix;
    Builder inside = before.in(prefix);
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
    prepend(inst.body(), prefix);
    keepResults(inst, kept);
  }

  static Value* finishedTrips(Builder& inside, const Inst& inst) {
    Loop loop(inst);
    if (!inst.has(Reversed)) return inside.subtract(loop.index, loop.begin);
    return inside.subtract(inside.add(loop.end, inside.integer(-1)), loop.index);
  }

  /// `k += step`, with a step that the loop does not change.
  bool deriveCounter(Builder& before, Builder& inside, const Inst& inst, size_t position) {
    Loop loop(inst);
    Value* counter = loop.carried[position];
    const Inst* sum = loop.next[position]->def;
    if (!counter->type.is(TypeKind::Int) || !sum || (sum->op != Op::Add && sum->op != Op::Subtract)) return false;
    size_t side = sum->op == Op::Add && sum->operands[1] == counter ? 1 : 0;
    Value* step = sum->operands[1 - side];
    if (sum->operands[side] != counter || !interior.isInvariant(step)) return false;
    auto after = [&](Builder& builder, Value* trips) {
      return builder.binary(sum->op, loop.initial[position], builder.multiply(trips, step));
    };
    rewriter.replace(counter, after(inside, finishedTrips(inside, inst)));
    rewriter.replace(inst.results[position], after(before, tripCount(before, loop)));
    return true;
  }

  /// A new array whose elements are all set to one number.
  bool repeatInstead(Builder& before, const Inst& inst, size_t position) {
    Loop loop(inst);
    const Inst* allocation = loop.initial[position]->definedBy(Op::ArrayAllocate);
    const Inst* update = elementwiseUpdate(loop, position, uses);
    if (!allocation || !update || allocation->operands[0] != loop.end || integerConstant(loop.begin) != 0) return false;
    Value* element = Access(*update).element;
    if (!element->type.isTrivial() || !interior.isInvariant(element)) return false;
    Value* array = inst.results[position];
    rewriter.replace(array, before.value(Op::ArrayRepeat, {element, loop.end}, array->type));
    return true;
  }

  /// `a[i + c] += …` on an array of equal elements, as a new adjoint is, finds each element as it was made.
  bool forwardRepeatedElement(const Inst& inst, size_t position) {
    Loop loop(inst);
    Value* array = loop.carried[position];
    const Inst* repeat = loop.initial[position]->definedBy(Op::ArrayRepeat);
    const Inst* update = loop.next[position]->definedBy(Op::Update);
    if (!repeat || !update || update->operands[0] != array || uses.lookup(array) != 2) return false;
    Type element = array->type.element();
    bool isNumber = element.isFloat() || element.is(TypeKind::Lanes);
    if (!isNumber || Offset(update->operands[1]).base != loop.index) return false;
    const Inst* read = lastReads.lookup(array);
    if (!read || read->operands[1] != update->operands[1]) return false;
    rewriter.replace(read->result(), repeat->operands[0]);
    --uses[array];
    return true;
  }

  /// An empty array that gets one element in each iteration.
  bool allocateForAppends(Builder& before, Builder& inside, Inst& inst, size_t position) {
    Loop loop(inst);
    Value* array = loop.carried[position];
    Inst* append = loop.next[position]->definedBy(Op::ArrayAppend);
    if (!append || append->operands[0] != array || !isEmptyArray(loop.initial[position])) return false;
    if (uses.lookup(array) != 1 || uses.lookup(append->result()) != 1 || isCheckpointed(inst)) return false;
    // A loop with output may be meant to run until it is stopped, and so have a bound that no memory could hold.
    if (effects.mayWrite(inst)) return false;
    append->op = Op::Update;
    append->operands.insert(append->operands.begin() + 1, finishedTrips(inside, inst));
    append->attributes.indices = {indexStep};
    startAnew(before, inst, position, tripCount(before, loop), *append);
    return true;
  }

  /// An array whose elements, to its end, the loop sets without reading any.
  bool allocateIfOverwritten(Builder& before, Inst& inst, size_t position) {
    Loop loop(inst);
    Inst* update = elementwiseUpdate(loop, position, uses);
    if (!update || update->has(Initializes) || Access(*update).element->type.isAggregate()) return false;
    Value* initial = loop.initial[position];
    Value* count = loop.end->definedBy(Op::ArrayCount) ? counts.origin(loop.end->def->operands[0]) : loop.end;
    auto begin = integerConstant(loop.begin);
    if (counts.origin(initial) != count || begin.value_or(-1) < 0 || isCheckpointed(inst)) return false;
    if (isCopiedOnEntry(inst, initial)) {
      startAnew(before, inst, position, loop.end, *update);
      inst.operands[2 + position] = copyFirstElements(before, loop, initial, inst.operands[2 + position]);
      return true;
    }
    // The caller's array is better filled in place.
    if (initial == count || *begin > 1) return false;
    if (*begin == 1) return allocateAfterFirst(*initial, *update);
    startAnew(before, inst, position, loop.end, *update);
    return true;
  }

  /// Whether the array is borrowed, or the loop also reads it as it was.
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
    if (!first || first->attributes.indices.size() != 1 || integerConstant(first->operands[1]) != 0) return false;
    Inst* repeat = first->operands[0]->definedBy(Op::ArrayRepeat);
    if (!repeat || uses.lookup(&initial) != 1 || uses.lookup(repeat->result()) != 1) return false;
    repeat->op = Op::ArrayAllocate;
    repeat->operands.erase(repeat->operands.begin());
    for (Inst* setter : {first, &update}) setter->attributes.flags |= Initializes;
    return true;
  }

  static void startAnew(Builder& before, Inst& loop, size_t position, Value* count, Inst& update) {
    update.attributes.flags |= Initializes;
    loop.operands[2 + position] = before.value(Op::ArrayAllocate, {count}, update.result()->type);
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
