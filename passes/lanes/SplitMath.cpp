// LLVM cannot vectorize a loop that holds lanes, so each call of the math library in it would take one number. The
// calls that need neither lanes nor earlier iterations go to a loop of their own, which fills an array for each.
#include "ir/Cloner.h"
#include "passes/analysis/IntegerFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool holdsLanes(const Block& body) {
  bool found = false;
  walk(body, [&](const Inst& inst) {
    for (const Value* result : inst.results) found |= result->type.is(TypeKind::Lanes);
  });
  return found;
}

class MathSplitter {
public:
  MathSplitter(Function& function, EffectAnalysis& effects) : rewriter(function), effects(effects) {}

  bool run() {
    bool changed = false;
    rewriter.run([&](Builder& builder, Inst& inst) {
      // No read may rise above a check.
      if (isInnermostFor(inst) && holdsLanes(inst.body()) && !effects.of(inst).stops) changed |= split(builder, inst);
      return true;
    });
    return changed;
  }

private:
  /// The instructions that could run for all iterations before the loop starts.
  std::vector<Inst*> earlyPart(const Loop& loop) {
    std::vector<Inst*> early;
    isEarly[loop.index] = true;
    for (Inst* inst : loop.body.insts) {
      bool canMove = canSpeculate(*inst) || inst->op == Op::Extract;
      if (!canMove || inst->result()->type.is(TypeKind::Lanes)) continue;
      auto isReady = [&](const Value* operand) { return isEarly.lookup(operand) || interior.isInvariant(operand); };
      if (!std::ranges::all_of(inst->operands, isReady)) continue;
      isEarly[inst->result()] = true;
      early.push_back(inst);
    }
    return early;
  }

  bool split(Builder& before, Inst& inst) {
    Loop loop(inst);
    interior.enter(inst);
    std::vector<Inst*> early = earlyPart(loop);
    std::vector<Inst*> calls = early;
    std::erase_if(calls, [](const Inst* call) { return !isSlowMath(*call); });
    // An array that is read at the index bounds the room that the new ones take.
    auto readsAtIndex = [&](const Inst* part) {
      return part->op == Op::Extract && Offset(part->operands.back()).base == loop.index;
    };
    if (calls.empty() || std::ranges::none_of(early, readsAtIndex)) return false;

    Value* count = tripCount(before, loop);
    Values arrays;
    for (const Inst* call : calls)
      arrays.push_back(before.value(Op::ArrayAllocate, {count}, Type::array(call->result()->type)));
    arrays = before.forLoop(before.integer(0), count, arrays, [&](Builder& body, Value* place, Values carried) {
      cloner.map(loop.index, body.add(loop.begin, place));
      for (const Inst* part : early) cloner.clone(body, *part);
      for (size_t i = 0; i < calls.size(); ++i)
        carried[i] = body.withElement(carried[i], place, cloner.mapped(calls[i]->result()), Initializes);
      return carried;
    });

    Block prefix;
    Value* place = before.in(prefix).subtract(loop.index, loop.begin);
    prepend(loop.body, prefix);
    for (size_t i = 0; i < calls.size(); ++i) {
      calls[i]->op = Op::Extract;
      calls[i]->operands = {arrays[i], place};
      calls[i]->attributes = {.indices = {indexStep}};
    }
    return true;
  }

  Rewriter rewriter;
  EffectAnalysis& effects;
  LoopInterior interior;
  ValueTable<bool> isEarly;
  Cloner cloner;
};

} // namespace

bool splitMath(Function& function, EffectAnalysis& effects) { return MathSplitter(function, effects).run(); }

} // namespace talus
