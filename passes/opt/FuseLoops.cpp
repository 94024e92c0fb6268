// Computes the elements of a temporary array where they are read, so that the array is never made.
//
//   %squares = for %i in 0 ..< %n (%a = array_allocate %n) {
//     yield (update [initializes] %a[%i], (multiply %x[%i], %x[%i]))
//   }
//   for %j in 0 ..< %n { … %squares[%j] … }      =>      for %j in 0 ..< %n { … (multiply %x[%j], %x[%j]) … }
//
// A producer is a `for` that does nothing but fill a new array, element by element. Its body takes the place of each
// read if each element is read at most once, or costs only a load. The arrays that it reads must not change meanwhile.
#include "ir/Cloner.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Affine.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <limits>
#include <unordered_map>
#include <unordered_set>

namespace talus {
namespace {

// In instructions.
constexpr size_t largestProducer = 300;
/// The body of a view offsets the index, loads the element, and stores it.
constexpr size_t largestView = 3;
constexpr unsigned never = std::numeric_limits<unsigned>::max();

/// Where an instruction stands. Positions count instructions in the order in which they are written.
struct Place {
  const Block* block;
  /// The innermost loop around it.
  const Inst* loop;
  unsigned position;
  /// The position of the last instruction inside it.
  unsigned end;
  /// How many instructions that write come before its start, and before its end.
  unsigned writesBefore;
  unsigned writesBeforeEnd;
};

/// Describes the code that moves to a producer's reads: its body, and the producers that were fused into it.
struct MovedCode {
  /// The first position at which an array that it reads may be changed or moved.
  unsigned deadline = never;
  size_t size = 0;
  bool stops = false;
  bool isSlow = false;
  /// It only loads one element, as a slice does, so it costs no more than the read that it replaces.
  bool isView = true;
};

/// Whether a loop carries a scalar in a way that keeps LLVM from vectorizing it.
bool isSequential(const Loop& loop) {
  return std::ranges::any_of(loop.next, [](const Value* next) {
    bool isReduction = next->definedBy(Op::Add) || (next->def && next->def->has(Reassociate));
    return next->type.isTrivial() && !isReduction;
  });
}

/// The `for` whose result the instruction reads one element of, or null.
const Inst* loopReadBy(const Inst& inst) {
  auto read = inst.match<op::Extract>();
  return read && elementSubscript(inst) ? read->base->definedBy(Op::For) : nullptr;
}

class FusionPlan {
public:
  FusionPlan(const Function& function, EffectAnalysis& effects) : effects(effects), uses(countUses(function)) {
    scan(function.entry(), nullptr);
    for (const Inst* loop : loops) consider(*loop);
  }

  bool isEmpty() const { return fused.empty(); }
  bool isFused(const Inst* producer) const { return fused.contains(producer); }

private:
  void scan(const Block& block, const Inst* loop) {
    for (const Inst* inst : block.insts) {
      Place place{&block, loop, ++position, 0, writeCount, 0};
      writeCount += effects.ofItself(*inst).writes ? 1 : 0;
      bool readsElement = loopReadBy(*inst) != nullptr;
      if (readsElement) reads[Access(*inst).base].push_back(inst);
      for (size_t i = 0; i < inst->operands.size(); ++i)
        if (!inst->operands[i]->type.isTrivial() && consumesOperand(*inst, i))
          consumptions[inst->operands[i]].push_back(position);
      for (const Region& region : inst->regions) scan(*region.front(), isLoop(*inst) ? inst : loop);
      place.end = position;
      place.writesBeforeEnd = writeCount;
      if (readsElement || isLoop(*inst)) places[inst] = place;
      if (inst->op == Op::For) loops.push_back(inst);
    }
  }

  bool isProducer(const Inst& inst) const {
    Loop loop(inst);
    if (inst.results.size() != 1 || integerConstant(loop.begin) != 0 || inst.has(Reversed)) return false;
    auto allocation = loop.initial.front()->match<op::ArrayAllocate>();
    if (!allocation || allocation->count != loop.end || !elementwiseUpdate(loop, 0, uses)) return false;
    Type element = inst.result()->type.element();
    return element.isTrivial() && !element.isAggregate();
  }

  /// The first position after the producer at which the array may be changed or moved.
  unsigned deadlineOf(const Value* array, const Place& producer) {
    const std::vector<unsigned>& consumed = consumptions[array];
    auto next = std::ranges::upper_bound(consumed, producer.end);
    unsigned deadline = next == consumed.end() ? never : *next;
    const Inst* def = array->def;
    if (!def) return deadline;
    // A borrowed array lives only as long as its owner does. Where the owner is not known, that may end at once.
    if (const Value* owner = lenderOf(*def)) return std::min(deadline, deadlineOf(owner, producer));
    Gives gives = infoOf(def->op).gives;
    bool hasHiddenOwner = gives == Gives::WhatArmsYield || gives == Gives::PartsOfArena || def->op == Op::Select;
    return hasHiddenOwner ? producer.end : deadline;
  }

  std::optional<MovedCode> movedCodeOf(const Inst& producer) {
    Effects does = effects.of(producer);
    if (does.writes || does.reads) return std::nullopt;
    MovedCode moved = inherited[&producer];
    moved.size += sizeOf(producer.body());
    moved.stops |= does.stops;
    const Inst* update = Loop(producer).next.front()->def;
    walk(producer.body(), [&](const Inst& inst) {
      if (&inst == update || inst.op == Op::Yield) return;
      moved.isSlow |= isSlowMath(inst);
      moved.isView &= inst.op == Op::Extract || (inst.op == Op::Add && inst.result()->type.is(TypeKind::Int));
      for (const Value* operand : inst.operands)
        if (!operand->type.isTrivial())
          moved.deadline = std::min(moved.deadline, deadlineOf(operand, places[&producer]));
    });
    moved.isView &= !moved.stops && moved.size <= largestView;
    return moved;
  }

  /// Whether `read` takes each element at most once. If the producer may stop the program, it must still do so: the
  /// consumer must then read all elements in order, with no output before its end.
  bool canAbsorb(const Inst& producer, const MovedCode& moved, const Inst& read) {
    const Place& source = places[&producer];
    const Inst* consumer = places[&read].loop;
    if (!consumer || consumer->op != Op::For || places[consumer].loop != source.loop) return false;
    Loop loop(*consumer);
    Value* subscript = elementSubscript(read);
    if (Offset(subscript).base != loop.index || (moved.isSlow && isSequential(loop))) return false;
    if (!moved.stops) return true;
    const Place& target = places[consumer];
    bool readsAll = subscript == loop.index && places[&read].block == &loop.body && integerConstant(loop.begin) == 0 &&
                    loop.end == Loop(producer).end && !consumer->has(Reversed);
    return readsAll && target.block == source.block && target.writesBeforeEnd == source.writesBefore &&
           !consumer->has(Repeated);
  }

  /// The position up to which the producer's arrays must last, if it moves to `read`.
  unsigned lastNeed(const Inst& producer, const Inst& read) {
    const Place* place = &places[&read];
    while (place->loop != places[&producer].loop) place = &places[place->loop];
    return place->end;
  }

  void consider(const Inst& producer) {
    if (!isProducer(producer)) return;
    const std::vector<const Inst*>& readers = reads[producer.result()];
    if (readers.empty() || readers.size() != uses.lookup(producer.result())) return;
    std::optional<MovedCode> moved = movedCodeOf(producer);
    if (!moved || moved->size > largestProducer) return;
    if (!moved->isView && (readers.size() != 1 || !canAbsorb(producer, *moved, *readers[0]))) return;
    for (const Inst* read : readers)
      if (lastNeed(producer, *read) >= moved->deadline) return;
    fused.insert(&producer);
    for (const Inst* read : readers)
      for (const Inst* loop = places[read].loop; loop != places[&producer].loop; loop = places[loop].loop)
        inherit(inherited[loop], *moved);
  }

  static void inherit(MovedCode& heir, const MovedCode& moved) {
    heir.deadline = std::min(heir.deadline, moved.deadline);
    heir.size += moved.size;
    heir.stops |= moved.stops;
    heir.isSlow |= moved.isSlow;
    heir.isView = false;
  }

  EffectAnalysis& effects;
  ValueTable<unsigned> uses;
  std::unordered_map<const Inst*, Place> places;
  std::unordered_map<const Value*, std::vector<const Inst*>> reads;
  /// The positions of the instructions that take each array over, in rising order.
  std::unordered_map<const Value*, std::vector<unsigned>> consumptions;
  /// In the order in which they end.
  std::vector<const Inst*> loops;
  /// For each loop, the code of the producers that will be fused into it.
  std::unordered_map<const Inst*, MovedCode> inherited;
  std::unordered_set<const Inst*> fused;
  unsigned position = 0;
  unsigned writeCount = 0;
};

Value* computeElement(Builder& builder, Cloner& cloner, const Inst& producer, Value* subscript) {
  Loop loop(producer);
  const Inst& update = *loop.next.front()->def;
  cloner.map(loop.index, subscript);
  for (const Inst* inst : loop.body.insts)
    if (inst != &update && inst->op != Op::Yield) cloner.clone(builder, *inst);
  return cloner.mapped(Access(update).element);
}

} // namespace

bool fuseLoops(Function& function, EffectAnalysis& effects) {
  FusionPlan plan(function, effects);
  if (plan.isEmpty()) return false;
  Cloner cloner;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    const Inst* producer = loopReadBy(inst);
    if (!plan.isFused(producer)) return !plan.isFused(&inst);
    rewriter.replace(inst.result(), computeElement(builder, cloner, *producer, elementSubscript(inst)));
    return false;
  });
  return true;
}

} // namespace talus
