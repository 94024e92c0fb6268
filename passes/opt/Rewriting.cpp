#include "passes/opt/Rewriting.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

bool holdsCheckpoint(const Block& block) {
  return std::ranges::any_of(block.insts, [](const Inst* inst) {
    if (inst->op != Op::If) return inst->op == Op::Checkpoint;
    return holdsCheckpoint(inst->body(0)) || holdsCheckpoint(inst->body(1));
  });
}

} // namespace

void Rewriter::replace(ValueSpan values, ValueSpan replacementValues) {
  for (size_t i = 0; i < values.size(); ++i) replace(values[i], replacementValues[i]);
}

void Rewriter::rewrite(Block& block, Visitor visitor) {
  std::vector<Inst*> insts = std::exchange(block.insts, {});
  block.insts.reserve(insts.size());
  Builder builder(function, block);
  for (Inst* inst : insts) {
    for (Value*& operand : inst->operands)
      while (Value* replacement = replacements.lookup(operand)) operand = replacement;
    for (const Region& region : inst->regions) rewrite(*region.front(), visitor);
    builder.location = inst->location;
    builder.flags = inst->attributes.flags & (InForwardMode | InReverseMode);
    if (visitor(builder, *inst)) block.insts.push_back(inst);
  }
}

void keepDefinitions(Values& values, const std::vector<bool>& kept) {
  keepAmongLast(values, kept);
  for (size_t i = 0; i < values.size(); ++i) values[i]->index = static_cast<unsigned>(i);
}

void keepResults(Inst& inst, const std::vector<bool>& kept) {
  keepDefinitions(inst.results, kept);
  for (const Region& region : inst.regions) keepAmongLast(region.front()->terminator().operands, kept);
  if (!isLoop(inst)) return;
  keepAmongLast(inst.operands, kept);
  keepDefinitions(inst.body().arguments, kept);
}

bool isCheckpointed(const Inst& loop) { return holdsCheckpoint(loop.body()); }

bool isStructured(const Function& function) {
  if (function.blocks.size() != 1 || function.genericCount != 0) return false;
  bool holds = !function.entry().insts.empty() && function.entry().terminator().op == Op::Return;
  walk(function, [&](const Inst& inst) {
    holds &= inst.successors.empty() && inst.op != Op::Unreachable;
    for (const Region& region : inst.regions) holds &= region.size() == 1;
  });
  return holds;
}

std::vector<Function*> structuredFunctions(const Module& module) {
  std::vector<Function*> functions = module.functions();
  std::erase_if(functions, [](const Function* function) { return !isStructured(*function); });
  return functions;
}

bool isPlainClosure(Type type) { return type.is(TypeKind::Function) && type.functionKind() == FunctionKind::Closure; }

size_t sizeOf(const Block& block) {
  size_t size = 0;
  walk(block,
       [&](const Inst& inst) { size += inst.operands.empty() || effectOf(inst.op) == Effect::Terminator ? 0 : 1; });
  return size;
}

ValueTable<unsigned> countUses(const Function& function) {
  ValueTable<unsigned> uses;
  walk(function, [&](const Inst& inst) {
    for (const Value* operand : inst.operands) ++uses[operand];
  });
  return uses;
}

} // namespace talus
