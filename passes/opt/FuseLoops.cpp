// A producer is a `for` that does nothing but fill a new array, element by element. If each element is read at most
// once, or costs only a load, the producer's body takes the place of each read.
#include "ir/Cloner.h"
#include "passes/analysis/IntegerFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <limits>
#include <unordered_map>
#include <unordered_set>

namespace talus {
namespace {

constexpr size_t largestProducer = 300;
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

/// What moves when a producer does, the producers that were fused into it included.
struct Cargo {
  /// The first position at which an array that it reads may be changed or moved.
  unsigned deadline = never;
  size_t size = 0;
  bool stops = false;
  bool isSlow = false;
  /// It only loads one element, from a place that rises with the index.
  bool isView = true;
};

/// Whether a loop carries a scalar in a way that keeps LLVM from vectorizing it.
bool isSequential(const Loop& loop) {
  return std::ranges::any_of(loop.next, [](const Value* next) {
    bool isReduction = next->definedBy(Op::Add) || (next->def && next->def->has(Reassociate));
    return next->type.isTrivial() && !isReduction;
  });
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
      bool readsElement = inst->op == Op::Extract && inst->operands[0]->definedBy(Op::For);
      if (readsElement) reads[inst->operands[0]].push_back(inst);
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
    const Inst* allocation = loop.initial[0]->definedBy(Op::ArrayAllocate);
    if (!allocation || allocation->operands[0] != loop.end || !elementwiseUpdate(loop, 0, uses)) return false;
    Type element = inst.result()->type.element();
    return element.isTrivial() && !element.isAggregate();
  }

  unsigned deadlineOf(const Value* array, const Place& producer) {
    const std::vector<unsigned>& consumed = consumptions[array];
    auto next = std::ranges::upper_bound(consumed, producer.end);
    unsigned deadline = next == consumed.end() ? never : *next;
    const Inst* def = array->def;
    if (!def) return deadline;
    // A borrowed array lives only as long as its owner does.
    if (def->op == Op::Extract) return std::min(deadline, deadlineOf(def->operands[0], producer));
    bool hasHiddenOwner = def->op == Op::If || def->op == Op::Select || def->op == Op::TapeLoad;
    return hasHiddenOwner ? producer.end : deadline;
  }

  std::optional<Cargo> cargoOf(const Inst& producer) {
    Effects does = effects.of(producer);
    if (does.writes || does.reads) return std::nullopt;
    Cargo cargo = inherited[&producer];
    cargo.size += sizeOf(producer.body());
    cargo.stops |= does.stops;
    const Inst* update = Loop(producer).next[0]->def;
    walk(producer.body(), [&](const Inst& inst) {
      if (&inst == update || inst.op == Op::Yield) return;
      cargo.isSlow |= isSlowMath(inst);
      cargo.isView &= inst.op == Op::Extract || (inst.op == Op::Add && inst.result()->type.is(TypeKind::Int));
      for (const Value* operand : inst.operands)
        if (!operand->type.isTrivial())
          cargo.deadline = std::min(cargo.deadline, deadlineOf(operand, places[&producer]));
    });
    cargo.isView &= !cargo.stops && cargo.size <= 3;
    return cargo;
  }

  /// Whether `read` takes each element at most once, and the producer's stops can wait for it.
  bool canAbsorb(const Inst& producer, const Cargo& cargo, const Inst& read) {
    const Place& source = places[&producer];
    const Inst* consumer = places[&read].loop;
    if (!consumer || consumer->op != Op::For || places[consumer].loop != source.loop) return false;
    Loop loop(*consumer);
    if (Offset(read.operands[1]).base != loop.index || (cargo.isSlow && isSequential(loop))) return false;
    if (!cargo.stops) return true;
    const Place& target = places[consumer];
    bool readsAll = read.operands[1] == loop.index && places[&read].block == &loop.body &&
                    integerConstant(loop.begin) == 0 && loop.end == Loop(producer).end && !consumer->has(Reversed);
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
    std::optional<Cargo> cargo = cargoOf(producer);
    if (!cargo || cargo->size > largestProducer) return;
    if (!cargo->isView && (readers.size() != 1 || !canAbsorb(producer, *cargo, *readers[0]))) return;
    for (const Inst* read : readers)
      if (lastNeed(producer, *read) >= cargo->deadline) return;
    fused.insert(&producer);
    for (const Inst* read : readers)
      for (const Inst* loop = places[read].loop; loop != places[&producer].loop; loop = places[loop].loop)
        inherit(inherited[loop], *cargo);
  }

  static void inherit(Cargo& heir, const Cargo& cargo) {
    heir.deadline = std::min(heir.deadline, cargo.deadline);
    heir.size += cargo.size;
    heir.stops |= cargo.stops;
    heir.isSlow |= cargo.isSlow;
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
  std::unordered_map<const Inst*, Cargo> inherited;
  std::unordered_set<const Inst*> fused;
  unsigned position = 0;
  unsigned writeCount = 0;
};

Value* computeElement(Builder& builder, Cloner& cloner, const Inst& producer, Value* subscript) {
  Loop loop(producer);
  const Inst& update = *loop.next[0]->def;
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
    if (inst.op != Op::Extract || !plan.isFused(inst.operands[0]->def)) return !plan.isFused(&inst);
    rewriter.replace(inst.result(), computeElement(builder, cloner, *inst.operands[0]->def, inst.operands[1]));
    return false;
  });
  return true;
}

} // namespace talus
