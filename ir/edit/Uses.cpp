#include "ir/edit/Uses.h"

#include <unordered_set>

namespace talus {
namespace {

struct FreeValues {
  void visit(const Inst& inst) {
    for (Value* operand : inst.operands)
      if (seen.insert(operand).second) found.push_back(operand);
    for (const Region& region : inst.regions) visit(*region.front());
    seen.insert(inst.results.begin(), inst.results.end());
  }

  void visit(const Block& block) {
    seen.insert(block.arguments.begin(), block.arguments.end());
    for (const Inst* inst : block.insts) visit(*inst);
  }

  std::unordered_set<const Value*> seen;
  Values found;
};

template <class Code> Values freeValuesIn(const Code& code) {
  FreeValues search;
  search.visit(code);
  return std::move(search.found);
}

} // namespace

ValueTable<unsigned> countUses(const Function& function) {
  ValueTable<unsigned> uses;
  walk(function, [&](const Inst& inst) {
    for (const Value* operand : inst.operands) ++uses[operand];
  });
  return uses;
}

std::span<const UseSite> Uses::of(const Value* value) const {
  auto found = sites.find(value);
  return found == sites.end() ? std::span<const UseSite>() : found->second;
}

void Uses::note(const Block& block, const Inst* owner) {
  for (Inst* inst : block.insts) {
    ++position;
    for (size_t i = 0; i < inst->operands.size(); ++i)
      sites[inst->operands[i]].push_back({inst, i, &block, owner, position});
    for (const Region& region : inst->regions) note(*region.front(), inst);
  }
}

Values freeValues(const Inst& inst) { return freeValuesIn(inst); }
Values freeValues(const Block& block) { return freeValuesIn(block); }

void replaceUses(const Block& block, Value* value, Value* replacement) {
  walk(block, [&](Inst& inst) { std::ranges::replace(inst.operands, value, replacement); });
}

} // namespace talus
