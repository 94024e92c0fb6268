#include "passes/opt/FunctionFacts.h"

namespace talus {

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

size_t sizeOf(const Block& block) {
  size_t size = 0;
  walk(block,
       [&](const Inst& inst) { size += inst.operands.empty() || effectOf(inst.op) == Effect::Terminator ? 0 : 1; });
  return size;
}

} // namespace talus
