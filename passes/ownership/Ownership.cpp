// Adds `copy` and `destroy`, so that each owned value is consumed exactly once on each path.
//
//                                     %0 = copy %a
//   %b = update %a[%i], %x            %b = update %0[%i], %x
//   %y = apply %f, %a, %b      =>     %y = apply %f, %a, %b
//                                     destroy %a
//                                     destroy %b
//
// A value moves into its last use, so an array that is not needed again is changed in place. The module must be
// structured and flat, and no other pass may follow.
#include "passes/ownership/Ownership.h"

#include "ir/edit/Rewriter.h"
#include "passes/Passes.h"
#include "passes/Stages.h"
#include "passes/ownership/Lifetimes.h"

#include <utility>

namespace talus {
namespace ownership {
namespace {

/// An obstacle is a borrowed value that is in use when its owner would move or be freed. This gives each one memory of
/// its own, which costs less than a copy of the whole owner. The result of an `if` goes into `mustOwn`, and any other
/// is copied where it is defined.
void removeObstacles(Function& function, const Values& obstacles, ValueTable<bool>& mustOwn) {
  ValueTable<bool> needsCopy;
  for (Value* obstacle : obstacles) (obstacle->definedBy(Op::If) ? mustOwn : needsCopy)[obstacle] = true;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& before, Inst& inst) {
    Builder after = rewriter.after(before);
    // Like every other `copy`, these are not marked as part of a derivative.
    after.flags = 0;
    for (Value* result : inst.results) {
      if (!needsCopy.lookup(result)) continue;
      Value* copy = after.unary(Op::Copy, result);
      copy->name = result->name;
      rewriter.replace(result, copy);
    }
    return true;
  });
}

void destroyAll(Builder& builder, const Values& values) {
  for (Value* value : values) builder.create(op::Destroy{value});
}

Value* copyOf(Builder& builder, Value* value) {
  if (isEmptyOrLiteral(value)) return builder.value(Operation(*value->def), value->type);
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
      builder.insert(*inst);
      continue;
    }
    const Lifetimes::Actions& actions = found->second;
    builder.location = inst->location;
    for (size_t operand : actions.copiedOperands) inst->operands[operand] = copyOf(builder, inst->operands[operand]);
    destroyAll(builder, actions.endBefore);
    builder.insert(*inst);
    destroyAll(builder, actions.endAfter);
  }
}

void placeCopiesAndDestroys(Function& function) {
  // The copy of an obstacle is a new root, which may have obstacles too. So there is a round for each level of arrays.
  ValueTable<bool> mustOwn;
  for (;;) {
    Lifetimes lifetimes = findLifetimes(function, Borrows(function, mustOwn));
    if (lifetimes.obstacles.empty()) return applyLifetimes(function, function.entry(), lifetimes);
    removeObstacles(function, lifetimes.obstacles, mustOwn);
  }
}

} // namespace
} // namespace ownership

bool insertOwnership(Module& module, PassContext& context) {
  if (!requireStructured(module, pass::insertOwnership, context.diagnostics)) return false;
  for (Function* function : module.functions())
    if (!function->isDeclaration()) ownership::prepareForMoves(*function, [](Type type) { return !type.isTrivial(); });
  ownership::inferOwnedParameters(module);
  for (Function* function : module.functions())
    if (!function->isDeclaration()) ownership::placeCopiesAndDestroys(*function);
  return true;
}

} // namespace talus
