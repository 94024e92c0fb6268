// Reads of what was just written, and counts. No fold makes a new use of an array, which might have been updated.
#include "passes/analysis/Paths.h"
#include "passes/opt/Simplifier.h"

#include <utility>

namespace talus {
namespace {

constexpr unsigned mostStepsBack = 32;

/// The part of a newly made value that the first step of the path selects.
Value* firstPart(const Inst& maker, Path path) {
  if (maker.op == Op::Aggregate) return maker.operands[path.steps.front()];
  if (maker.op == Op::ArrayRepeat) return maker.operands[0];
  if (maker.op != Op::ArrayLiteral) return nullptr;
  auto index = integerConstant(path.subscripts.front());
  return index && *index >= 0 && *index < std::ssize(maker.operands) ? maker.operands[*index] : nullptr;
}

} // namespace

Value* Simplifier::foldExtract(const Inst& inst) {
  if (inst.attributes.indices.empty()) return inst.operands[0];
  if (!inst.result()->type.isTrivial()) return nullptr;
  Value* base = inst.operands[0];
  Path path(inst);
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

bool Simplifier::isOverwritten(const Inst& earlier, const Inst& update) const {
  // In another block, the update would keep the older array alive all through a branch or loop.
  return uses.lookup(earlier.result()) == 1 && positions.lookup(earlier.result()) > blockStart &&
         Path(earlier) == Path(update);
}

Value* Simplifier::foldUpdate(Inst& inst) {
  if (inst.attributes.indices.empty()) return inst.operands.back();
  if (const Inst* earlier = inst.operands[0]->definedBy(Op::Update); earlier && isOverwritten(*earlier, inst)) {
    inst.operands[0] = earlier->operands[0];
    inst.attributes.flags |= earlier->attributes.flags & Initializes;
    changed = true;
  }
  Access update(inst);
  const Inst* read = update.element->definedBy(Op::Extract);
  return read && Access(*read).base == update.base && Path(*read) == Path(inst) ? update.base : nullptr;
}

Value* Simplifier::foldCount(Inst& inst) {
  Value* origin = counts.origin(inst.operands[0]);
  if (!origin->type.isArray()) return origin->type.is(TypeKind::Int) ? resolved(origin) : nullptr;
  if (origin->definedBy(Op::ArrayLiteral) || origin->definedBy(Op::Default))
    return integer(std::ssize(origin->def->operands));
  if (const Inst* earlier = countOf.lookup(origin)) return resolved(earlier->result());
  changed |= std::exchange(inst.operands[0], origin) != origin;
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
