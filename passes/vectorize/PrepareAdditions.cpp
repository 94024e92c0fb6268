// The reverse of a filter adds to a[i + j] in an inner loop over j. In lanes each addition would overlap the one before
// in part, and wait for its store. So where the order is free, the inner loop takes its indices as 0, 8, 16, …, 1, 9, …
#include "ir/edit/Results.h"
#include "passes/vectorize/Dependences.h"
#include "passes/vectorize/Preparation.h"

#include <utility>

namespace talus::vectorize {
namespace {

constexpr int64_t spread = 8;

bool movesWith(Value* subscript, Value* index) {
  Polynomial sum = Polynomial::of(subscript);
  auto term = sum.terms().find({index});
  return term != sum.terms().end() && std::abs(term->second) == 1;
}

bool overlapsInAnyOrder(const Inst& inner, Value* outerIndex) {
  auto isQuiet = [](const Inst* inst) { return effectOf(inst->op) <= Effect::Reads && inst->op != Op::TapeAllocate; };
  if (!std::ranges::all_of(allButTerminator(inner.body()), isQuiet)) return false;
  Uses uses(inner.body());
  std::vector<Dependence> dependences = findDependences(inner, uses);
  bool overlaps = false;
  for (const Value* result : inner.results) {
    if (dependences[result->index].role == Role::Reduction) continue;
    auto array = result->type.isArray() ? followCarriedArray(inner, result->index, uses) : std::nullopt;
    if (!array) return false;
    for (const ElementAccess& access : array->accesses) {
      if (access.kind != ElementAccess::Adds) return false;
      Value* subscript = access.subscripts.back();
      overlaps |= movesWith(subscript, outerIndex) && movesWith(subscript, Loop(inner).index);
    }
  }
  return overlaps;
}

void spreadIndices(Function& function, Builder& before, Inst& inner) {
  Loop loop(inner);
  Value* index = loop.index;
  Value* begin = loop.begin;
  Value* trips = before.subtract(loop.end, begin);
  Value* step = addCarried(function, inner, before.integer(0)).argument;
  Builder inside = before.atStartOf(inner.body());
  replaceUses(inner.body(), index, inside.add(begin, step));
  Value* ahead = inside.add(step, inside.integer(spread));
  Value* restart = inside.add(inside.binary(Op::And, step, inside.integer(spread - 1)), inside.integer(1));
  setNext(inner, inner.results.size() - 1, inside.select(inside.compare(Op::Less, ahead, trips), ahead, restart));
}

} // namespace

void spreadAdditions(Function& function, const Inst& loop) {
  LoopInterior interior;
  interior.enter(loop);
  Value* index = Loop(loop).index;
  auto visit = [&](auto& self, Block& block) -> void {
    Builder builder(function, block);
    for (Inst* inst : std::exchange(block.insts, {})) {
      for (const Region& region : inst->regions) self(self, *region.front());
      builder.location = inst->location;
      if (inst->op == Op::For && interior.areInvariant(ValueSpan(inst->operands).first(2)) &&
          overlapsInAnyOrder(*inst, index))
        spreadIndices(function, builder, *inst);
      builder.insert(*inst);
    }
  };
  visit(visit, loop.body());
}

} // namespace talus::vectorize
