#include "passes/analysis/Effects.h"

#include "ir/RuntimeFunctions.h"
#include "ir/Scalars.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace talus {
namespace {

constexpr Effects anything{.writes = true, .stops = true, .reads = true};

bool isUnfinished(const Function& function) {
  const Block& last = *function.blocks.back();
  return last.insts.empty() || effectOf(last.terminator().op) != Effect::Terminator;
}

/// These come in pairs, which have no effect beyond that of the code between them.
bool isRerunBracket(const Function& function) {
  using enum RuntimeFunction;
  return std::ranges::any_of(
      std::array{BeginRecording, EndRecording, BeginRerun, EndRerun, BeginSweeps, EndSweeps, BeginSweep, EndSweep},
      [&](RuntimeFunction bracket) { return function.name == symbolOf(bracket); });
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
  // Whatever a pullback runs is muted.
  if (inst.op == Op::TapedVjp) return {.stops = true};
  if (!callee) return anything;
  const Summary& known = summary(*callee);
  Effects effects = known.effects;
  // A derivative may run hand-written rules, which may do anything, and it may turn out not to exist.
  if (mayRunRules(inst.op))
    effects |= {.writes = known.reachesRules && derivativeMayWrite(*callee), .stops = isDerivativeCall(inst.op)};
  return effects;
}

// Rules often call the function that they are for, so this is a search of its own and no part of the summaries.
bool EffectAnalysis::derivativeMayWrite(const Function& function) {
  if (auto known = writingDerivatives.find(&function); known != writingDerivatives.end()) return known->second;
  std::unordered_set<const Function*> seen{&function};
  std::vector<const Function*> pending{&function};
  auto reach = [&](const Function* other) {
    if (other && seen.insert(other).second) pending.push_back(other);
  };
  bool writes = false;
  while (!pending.empty() && !writes) {
    const Function& next = *pending.back();
    pending.pop_back();
    writes |= next.isDeclaration() ? !next.isPure && !isRerunBracket(next) : isUnfinished(next);
    for (const Rule& rule : next.rules) reach(rule.thunk);
    walk(next, [&](const Inst& inst) {
      reach(inst.namedFunction());
      bool isBracket = inst.op == Op::BeginMute || inst.op == Op::EndMute;
      writes |= isCall(inst.op) ? !Call(inst).direct() : !isBracket && ofItself(inst).writes;
    });
  }
  if (writes) return writingDerivatives[&function] = true;
  for (const Function* quiet : seen) writingDerivatives[quiet] = false;
  return false;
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
