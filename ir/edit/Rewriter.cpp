#include "ir/edit/Rewriter.h"

#include <utility>

namespace talus {

void Rewriter::run(Visitor visitor) {
  for (Block* block : function.blocks) rewrite(*block, visitor);
}

void Rewriter::replace(ValueSpan values, ValueSpan replacementValues) {
  for (size_t i = 0; i < values.size(); ++i) replace(values[i], replacementValues[i]);
}

void Rewriter::applyReplacements() {
  walk(function, [&](Inst& inst) { applyReplacements(inst); });
}

void Rewriter::applyReplacements(Inst& inst) const {
  if (!hasReplacements) return;
  auto apply = [&](Values& uses) {
    for (Value*& value : uses)
      while (Value* replacement = replacements.lookup(value)) value = replacement;
  };
  apply(inst.operands);
  for (Successor& successor : inst.successors) apply(successor.arguments);
}

void Rewriter::rewrite(Block& block, Visitor visitor) {
  std::vector<Inst*> insts = std::exchange(block.insts, {});
  block.insts.reserve(insts.size());
  Builder builder(function, block);
  for (Inst* inst : insts) {
    applyReplacements(*inst);
    for (const Region& region : inst->regions)
      for (Block* inner : region) rewrite(*inner, visitor);
    builder.location = inst->location;
    builder.flags = inst->flags & modeFlags;
    if (visitor(builder, *inst)) builder.insert(*inst);
    if (!later.insts.empty()) builder.insert(std::exchange(later.insts, {}));
  }
}

} // namespace talus
