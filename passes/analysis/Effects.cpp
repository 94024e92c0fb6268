#include "passes/analysis/Effects.h"

#include "ir/Scalars.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"

namespace talus {
namespace {

constexpr Effects anything{.writes = true, .stops = true, .reads = true};

bool isUnfinished(const Function& function) {
  const Block& last = *function.blocks.back();
  return last.insts.empty() || effectOf(last.terminator().op) != Effect::Terminator;
}

} // namespace

Effects& Effects::operator|=(Effects other) {
  writes |= other.writes;
  stops |= other.stops;
  reads |= other.reads;
  return *this;
}

Effects EffectAnalysis::of(const Inst& inst) {
  Effects effects = ofItself(inst);
  for (const Region& region : inst.regions)
    for (const Block* block : region) walk(*block, [&](const Inst& inner) { effects |= ofItself(inner); });
  return effects;
}

Effects EffectAnalysis::ofItself(const Inst& inst) {
  // A mark for `differentiate`, which must stay in its loop but does nothing.
  if (inst.op == Op::Checkpoint) return {.reads = true};
  switch (effectOf(inst.op)) {
  case Effect::None:
  case Effect::Guarded:
  case Effect::Nested:
  case Effect::Terminator: return {};
  case Effect::Reads: return {.reads = true};
  case Effect::Stops: return {.stops = true};
  case Effect::Writes: return {.writes = true};
  case Effect::Calls: return ofCall(inst);
  }
  return anything;
}

bool EffectAnalysis::mayTrapNan(const Inst& inst) const {
  return trapsNans && isScalarOp(inst.op) && scalarOf(inst.result()->type).isFloat();
}

Effects EffectAnalysis::ofCall(const Inst& inst) {
  const Function* callee = Call(inst).direct();
  if (!callee) return anything;
  const Summary& known = summary(*callee);
  Effects effects = known.effects;
  // A derivative may run hand-written rules, which may do anything, and it may turn out not to exist.
  if (isDerivativeCall(inst.op)) effects |= {.writes = known.reachesRules, .stops = true};
  return effects;
}

const EffectAnalysis::Summary& EffectAnalysis::summary(const Function& function) {
  if (auto known = summaries.find(&function); known != summaries.end()) return known->second;
  auto isDone = [&](const Function& other) { return summaries.contains(&other); };
  for (const Component& component : componentsBottomUp({const_cast<Function*>(&function)}, isDone)) {
    // The members share one summary. They get a first one now, so that their calls of each other end the search.
    Summary total{.effects = {.stops = component.isCycle}, .isRecursive = component.isCycle};
    for (const Function* member : component.members) summaries[member] = total;
    for (const Function* member : component.members) addBody(*member, total);
    for (const Function* member : component.members) summaries[member] = total;
  }
  return summaries.at(&function);
}

void EffectAnalysis::addBody(const Function& function, Summary& total) {
  total.reachesRules |= !function.rules.empty();
  if (function.isDeclaration() ? !function.isPure : isUnfinished(function)) total.effects = anything;
  walk(function, [&](const Inst& inst) {
    if (inst.op != Op::Checkpoint) total.effects |= ofItself(inst);
    if (auto reference = inst.match<op::FunctionRef>())
      total.reachesRules |= summary(*reference->function).reachesRules;
  });
}

} // namespace talus
