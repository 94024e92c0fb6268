#include "passes/lower/Scopes.h"

#include <utility>

namespace talus {

Scopes::Scopes(const Function& function) {
  findScopes(function.entry());
  Values none;
  findAssignments(function.entry(), 0, none);
}

void Scopes::findScopes(const Block& block) {
  openBlocks.push_back(++blocksEntered);
  for (Value* argument : block.arguments) mention(argument);
  for (const Inst* inst : block.insts) {
    for (Value* operand : inst->operands) mention(operand);
    for (const Region& region : inst->regions) findScopes(*region.front());
    for (Value* result : inst->results) mention(result);
  }
  openBlocks.pop_back();
}

void Scopes::mention(Value* value) {
  Scope& scope = scopes[value];
  if (scope.firstMention == 0) {
    scope = {.firstMention = blocksEntered, .depth = static_cast<unsigned>(openBlocks.size() - 1)};
    return;
  }
  // Widen the scope until its block is still open, and was so at the first mention.
  while (scope.depth >= openBlocks.size() || openBlocks[scope.depth] > scope.firstMention) {
    --scope.depth;
    if (value->def && isLiteral(*value->def) && !std::exchange(scope.isHoisted, true))
      hoistedInsts.push_back(value->def);
  }
}

/// Appends to `found` what the block assigns or defines, and is mentioned outside it too.
void Scopes::findAssignments(const Block& block, unsigned depth, Values& found) {
  auto note = [&](Value* value) {
    if (scopes[value].depth < depth && !scopes[value].isHoisted) found.push_back(value);
  };
  for (const Inst* inst : block.insts) {
    if (auto store = inst->match<op::Store>()) note(store->cell);
    for (Value* result : inst->results) note(result);
    if (inst->regions.empty()) continue;
    Values inside;
    for (const Region& region : inst->regions) findAssignments(*region.front(), depth + 1, inside);
    std::erase_if(inside, [&](Value* value) { return std::exchange(scopes[value].lastListedBy, inst) == inst; });
    for (Value* value : inside) note(value);
    assigned.emplace(inst, std::move(inside));
  }
}

} // namespace talus
