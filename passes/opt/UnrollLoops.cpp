// Unrolls short loops of constant length in full. Constant subscripts let `scalarize-arrays` remove short arrays, and
// straight code needs no tape.
//
//   for %i in 0 ..< 2 (%s = %z) { yield (add %s, %a[%i]) }   =>   add (add %z, %a[0]), %a[1]
//
// Only if the body has no loop, call or output.
#include "ir/Cloner.h"
#include "passes/analysis/Checkpoints.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

/// A longer loop is better in SIMD lanes.
constexpr uint64_t mostTrips = 12;
constexpr size_t mostUnrolledSize = 200;

bool isCheapToRepeat(const Block& body, EffectAnalysis& effects) {
  bool isCheap = true;
  walk(body, [&](const Inst& inst) { isCheap &= !isLoop(inst) && !isCall(inst.op) && !effects.ofItself(inst).writes; });
  return isCheap;
}

} // namespace

bool unrollLoops(Function& function, EffectAnalysis& effects) {
  bool changed = false;
  Cloner cloner;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (inst.op != Op::For) return true;
    Loop loop(inst);
    auto begin = integerConstant(loop.begin);
    auto end = integerConstant(loop.end);
    if (!begin || !end) return true;
    uint64_t trips = static_cast<uint64_t>(*end) - static_cast<uint64_t>(*begin);
    if (*end < *begin || trips > mostTrips || trips * sizeOf(loop.body) > mostUnrolledSize) return true;
    if (checkpointOf(loop.body) || !isCheapToRepeat(loop.body, effects)) return true;

    Values carried = toValues(loop.initial);
    for (int64_t trip = 0; trip < *end - *begin; ++trip) {
      Value* index = builder.integer(inst.has(Reversed) ? *end - 1 - trip : *begin + trip);
      carried = cloner.cloneBody(builder, loop.body, joined({&index, 1}, carried));
    }
    rewriter.replace(inst.results, carried);
    changed = true;
    return false;
  });
  return changed;
}

} // namespace talus
