// The folds of `simplify` for arrays and aggregates: reads of what was just written, and counts.
//
//   %b = update %a[%i], %x
//   %y = extract %b[%i]        =>   %y is %x
//   %n = array_count %b        =>   %n is the count of %a, taken just after %a is made
//
// No fold adds a later use of an array. It might come after an update of that array, which would then have to copy it.
#include "passes/analysis/Paths.h"
#include "passes/opt/Simplifier.h"

#include <utility>

namespace talus {
namespace {

constexpr unsigned mostStepsBack = 32;

/// The part of a newly made value that the first step of the path selects.
Value* firstPart(const Inst& maker, Path path) {
  if (auto aggregate = maker.match<op::Aggregate>()) return aggregate->fields[path.steps.front()];
  if (auto repeat = maker.match<op::ArrayRepeat>()) return repeat->element;
  auto literal = maker.match<op::ArrayLiteral>();
  if (!literal) return nullptr;
  auto index = integerConstant(path.subscripts.front());
  return index && *index >= 0 && *index < std::ssize(literal->elements) ? literal->elements[*index] : nullptr;
}

} // namespace

/// Follows the base back through the instructions that made it, in search of the one that put the part there.
Value* Simplifier::foldExtract(const Inst& inst) {
  Value* base = inst.as<op::Extract>().base;
  Path path(inst);
  if (path.isEmpty()) return base;
  if (!inst.result()->type.isTrivial()) return nullptr;
  for (unsigned step = 0; step < mostStepsBack && !path.isEmpty() && base->def; ++step) {
    const Inst& maker = *base->def;
    if (maker.op != Op::Update) {
      base = firstPart(maker, path);
      if (!base) return nullptr;
      path = path.after(1);
    } else if (Path written(maker); path.startsWith(written)) {
      base = Access(maker).element;
      path = path.after(written.steps.size());
    } else if (path.isApartFrom(written)) {
      base = Access(maker).base;
    } else {
      return nullptr;
    }
  }
  return path.isEmpty() ? resolved(base) : nullptr;
}

/// Whether `update` replaces what `earlier` wrote before anything reads it, and so can skip `earlier`.
bool Simplifier::isOverwritten(const Inst& earlier, const Inst& update) const {
  // Only within one block. Otherwise the older array would have to stay alive all through a branch or loop.
  return uses.lookup(earlier.result()) == 1 && positions.lookup(earlier.result()) > blockStart &&
         Path(earlier) == Path(update);
}

Value* Simplifier::foldUpdate(Inst& inst) {
  auto update = inst.as<op::Update>();
  if (update.path.empty()) return update.element;
  if (const Inst* earlier = update.base->definedBy(Op::Update); earlier && isOverwritten(*earlier, inst)) {
    inst.set(&op::Update::base, earlier->as<op::Update>().base);
    if (earlier->has(Initializes)) inst.setFlag(Initializes);
    update = inst.as<op::Update>();
    changed = true;
  }
  // Writing back what was read from the same place changes nothing.
  const Inst* read = update.element->definedBy(Op::Extract);
  return read && Access(*read).base == update.base && Path(*read) == Path(inst) ? update.base : nullptr;
}

/// All arrays with one origin share one `array_count`, of that origin. `placeCounts` puts it in its block.
Value* Simplifier::foldCount(Inst& inst) {
  Value* array = inst.as<op::ArrayCount>().array;
  Value* origin = counts.origin(array);
  if (!origin->type.isArray()) return origin->type.is(TypeKind::Int) ? resolved(origin) : nullptr;
  if (origin->definedBy(Op::Default)) return integer(0);
  if (auto literal = origin->match<op::ArrayLiteral>()) return integer(std::ssize(literal->elements));
  if (const Inst* earlier = countOf.lookup(origin)) return resolved(earlier->result());
  if (array != origin) {
    inst.set(&op::ArrayCount::array, origin);
    changed = true;
  }
  countOf[origin] = &inst;
  positions[inst.result()] = positions.lookup(origin);
  facts.noteResult(inst);
  return inst.result();
}

void Simplifier::placeCounts(Block& block) {
  auto placeCountsOf = [&](ValueSpan values) {
    for (const Value* value : values)
      if (Inst* count = countOf.lookup(value)) block.insts.push_back(count);
  };
  std::vector<Inst*> insts = std::exchange(block.insts, {});
  block.insts.reserve(insts.size());
  placeCountsOf(block.arguments);
  for (Inst* inst : insts) {
    for (const Region& region : inst->regions) placeCounts(*region.front());
    block.insts.push_back(inst);
    placeCountsOf(inst->results);
  }
}

} // namespace talus
