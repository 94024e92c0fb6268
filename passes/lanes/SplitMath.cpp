// The pass `split-math`. LLVM cannot vectorize a loop that holds lanes, so each call of the math library in it would
// take one number. Such calls go to a loop of their own, which LLVM can vectorize, and which fills an array for each:
//
//   for %i in 0 ..< %n {                  for %i in 0 ..< %n { %ys[%i] = math [exp] %x[%i] }
//     %y = math [exp] %x[%i]       =>     for %i in 0 ..< %n {
//     … lane_splat %y …                     %y = extract %ys[%i]
//   }                                       … lane_splat %y …
//                                         }
//
// Only in an innermost loop that cannot stop, and only for calls that need neither lanes nor an earlier iteration.
#include "ir/Cloner.h"
#include "ir/edit/Rewriter.h"
#include "passes/analysis/Affine.h"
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
      // The new loop reads the elements early, which it must not do before their subscripts are checked.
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
    // The new arrays have an element for each iteration. That is affordable if the loop reads one as long.
    auto readsAtIndex = [&](const Inst* part) {
      auto read = part->match<op::Extract>();
      return read && !read->subscripts.empty() && Offset(read->subscripts.back()).base == loop.index;
    };
    if (calls.empty() || std::ranges::none_of(early, readsAtIndex)) return false;

    Value* count = tripCount(before, loop);
    Values arrays;
    for (const Inst* call : calls) arrays.push_back(before.allocate(Type::array(call->result()->type), count));
    arrays = before.forLoop(before.integer(0), count, arrays, [&](Builder& body, Value* place, Values carried) {
      cloner.map(loop.index, body.add(loop.begin, place));
      for (const Inst* part : early) cloner.clone(body, *part);
      for (size_t i = 0; i < calls.size(); ++i)
        carried[i] = body.withElement(carried[i], place, cloner.mapped(calls[i]->result()), Initializes);
      return carried;
    });

    Value* place = before.atStartOf(loop.body).subtract(loop.index, loop.begin);
    for (size_t i = 0; i < calls.size(); ++i) calls[i]->become(op::Extract{arrays[i], {indexStep}, {place}});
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
