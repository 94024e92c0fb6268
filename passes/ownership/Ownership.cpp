#include "passes/ownership/Ownership.h"

#include "ir/Builder.h"
#include "passes/Passes.h"
#include "passes/Stages.h"
#include "passes/ownership/Lifetimes.h"

#include <utility>

namespace talus {
namespace ownership {
namespace {

/// Gives each obstacle memory of its own, which is less than a copy of the root that it is part of.
class ObstacleRemover {
public:
  ObstacleRemover(Function& function, const Values& obstacles, ValueTable<bool>& mustOwn) : function(function) {
    for (Value* obstacle : obstacles) (obstacle->definedBy(Op::If) ? mustOwn : needsCopy)[obstacle] = true;
  }

  void run(Block& block) {
    for (Inst* inst : std::exchange(block.insts, {})) {
      for (Value*& operand : inst->operands)
        if (Value* copy = copies.lookup(operand)) operand = copy;
      for (const Region& region : inst->regions) run(*region.front());
      block.insts.push_back(inst);
      for (Value* result : inst->results) {
        if (!needsCopy.lookup(result)) continue;
        copies[result] = Builder(function, block, inst->location).unary(Op::Copy, result);
        copies[result]->name = result->name;
      }
    }
  }

private:
  Function& function;
  ValueTable<bool> needsCopy;
  ValueTable<Value*> copies;
};

void destroyAll(Builder& builder, const Values& values) {
  for (Value* value : values) builder.create(Op::Destroy, {value});
}

Value* copyOf(Builder& builder, Value* value) {
  if (isEmptyOrLiteral(value)) return builder.value(value->def->op, {}, value->type, value->def->attributes);
  return builder.unary(Op::Copy, value);
}

void applyLifetimes(Function& function, Block& block, const Lifetimes& lifetimes) {
  std::vector<Inst*> original = std::exchange(block.insts, {});
  Builder builder(function, block, original.front()->location);
  if (auto ending = lifetimes.endAtStart.find(&block); ending != lifetimes.endAtStart.end())
    destroyAll(builder, ending->second);
  for (Inst* inst : original) {
    for (const Region& region : inst->regions) applyLifetimes(function, *region.front(), lifetimes);
    auto found = lifetimes.actions.find(inst);
    if (found == lifetimes.actions.end()) {
      block.insts.push_back(inst);
      continue;
    }
    const Lifetimes::Actions& actions = found->second;
    builder.location = inst->location;
    for (size_t operand : actions.copiedOperands) inst->operands[operand] = copyOf(builder, inst->operands[operand]);
    destroyAll(builder, actions.endBefore);
    block.insts.push_back(inst);
    destroyAll(builder, actions.endAfter);
  }
}

void placeCopiesAndDestroys(Function& function) {
  // A copied part is a root in its turn, so this repeats, but only as deep as arrays nest.
  ValueTable<bool> mustOwn;
  for (;;) {
    Lifetimes lifetimes = findLifetimes(function, Borrows(function, mustOwn));
    if (lifetimes.obstacles.empty()) return applyLifetimes(function, function.entry(), lifetimes);
    ObstacleRemover(function, lifetimes.obstacles, mustOwn).run(function.entry());
  }
}

} // namespace
} // namespace ownership

bool insertOwnership(Module& module, PassContext& context) {
  if (!requireStructured(module, "ownership", context.diagnostics)) return false;
  for (Function* function : module.functions())
    if (!function->isDeclaration()) ownership::prepareForMoves(*function);
  ownership::inferOwnedParameters(module);
  for (Function* function : module.functions())
    if (!function->isDeclaration()) ownership::placeCopiesAndDestroys(*function);
  return true;
}

} // namespace talus
