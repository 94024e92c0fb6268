// Removes the instructions, results and carried values that nothing with an effect depends on.
//
//   %s, %p = for %i in 0 ..< %n (%sum, %product) {         %s = for %i in 0 ..< %n (%sum) {
//     yield (add %sum, %x), (multiply %product, %x)   =>     yield (add %sum, %x)
//   }                                                      }
//   return %s                                              return %s
//
// Everything counts as dead until it is shown to be needed, so a value that feeds only itself goes too.
#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "passes/Passes.h"
#include "passes/opt/DeadFunctions.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

class Liveness {
public:
  Liveness(Function& function, EffectAnalysis& effects) : effects(effects) {
    nodes.emplace_back();
    number(function.entry(), wholeFunction, wholeFunction);
    markLive(wholeFunction);
    while (!pendingNodes.empty() || !pendingValues.empty()) propagate();
  }

  /// Must get the function's entry block, since it visits instructions in the order of their numbers.
  bool sweep(Block& block) {
    bool changed = false;
    size_t size = 0;
    for (Inst* inst : block.insts) {
      const Node& node = nodes[++lastSwept];
      if (!node.isLive) {
        lastSwept = node.lastInside;
        changed = true;
        continue;
      }
      block.insts[size++] = inst;
      for (const Region& region : inst->regions) changed |= sweep(*region.front());
      if (!inst->regions.empty()) changed |= dropDeadResults(*inst);
    }
    block.insts.resize(size);
    return changed;
  }

private:
  static constexpr unsigned wholeFunction = 0;

  /// One instruction. They are numbered in the order in which they are written, from 1.
  struct Node {
    Inst* inst = nullptr;
    /// The instruction whose region holds it.
    unsigned parent = wholeFunction;
    /// The last node in its own regions, or itself.
    unsigned lastInside = 0;
    /// The list of nodes that live if this one does. 0 ends it.
    unsigned firstDependent = 0;
    unsigned nextDependent = 0;
    bool isLive = false;
  };

  /// `repeater` is the innermost `repeated` instruction around the block. Later code repeats that one's stops, so they
  /// are needed only if it is needed for some other reason.
  void number(const Block& block, unsigned parent, unsigned repeater) {
    for (Inst* inst : block.insts) {
      auto node = static_cast<unsigned>(nodes.size());
      nodes.push_back({.inst = inst, .parent = parent});
      for (const Value* result : inst->results) definers[result] = node;
      if (auto keeper = keeperOf(*inst, parent, repeater))
        nodes[node].nextDependent = std::exchange(nodes[*keeper].firstDependent, node);
      for (const Region& region : inst->regions) {
        for (const Value* argument : region.front()->arguments) definers[argument] = node;
        number(*region.front(), node, inst->has(Repeated) ? node : repeater);
      }
      nodes[node].lastInside = static_cast<unsigned>(nodes.size() - 1);
    }
  }

  /// The node that keeps `inst` alive even if its results are unused.
  std::optional<unsigned> keeperOf(const Inst& inst, unsigned parent, unsigned repeater) {
    if (effectOf(inst.op) == Effect::Terminator || inst.op == Op::Checkpoint) return parent;
    // A release whose mark is in the same block frees only what that block allocated.
    if (auto release = inst.match<op::TapeRelease>(); release && nodes[definers[release->mark]].parent == parent)
      return parent;
    // A store is needed only if something else uses its tape.
    if (auto store = inst.match<op::TapeStore>(); store && store->tape->definedBy(Op::TapeAllocate))
      return definers[store->tape];
    Effects does = effects.ofItself(inst);
    if (does.writes) return wholeFunction;
    // Whatever its flags, a check guards the code after it.
    if (does.stops && (!inst.has(Repeated) || inst.results.empty())) return repeater;
    return std::nullopt;
  }

  void markLive(unsigned node) {
    if (!std::exchange(nodes[node].isLive, true)) pendingNodes.push_back(node);
  }

  void markLive(Value* value) {
    if (!std::exchange(liveValues[value], true)) pendingValues.push_back(value);
  }

  void propagate() {
    for (unsigned node : std::exchange(pendingNodes, {})) followNode(nodes[node]);
    while (!pendingValues.empty()) {
      Value* value = pendingValues.back();
      pendingValues.pop_back();
      followValue(*value);
    }
  }

  void followNode(const Node& node) {
    for (unsigned other = node.firstDependent; other != 0; other = nodes[other].nextDependent) markLive(other);
    if (!node.inst) return;
    markLive(node.parent);
    const Inst& inst = *node.inst;
    // Initial and yielded values live only with the results that they stand for; see `followValue`.
    const Inst* owner = nodes[node.parent].inst;
    if (isLoop(inst)) {
      Loop loop(inst);
      for (Value* control : {loop.begin, loop.end, loop.again})
        if (control) markLive(control);
    } else if (inst.op != Op::Yield || !owner) {
      for (Value* operand : inst.operands) markLive(operand);
    }
  }

  void followValue(const Value& value) {
    unsigned node = definers.lookup(&value);
    markLive(node);
    const Inst* inst = nodes[node].inst;
    if (!inst || inst->regions.empty()) return;
    if (inst->op == Op::If) {
      for (size_t arm : {0, 1}) markLive(Choice(*inst).yielded(arm, &value));
      return;
    }
    Loop loop(*inst);
    if (&value == loop.index) return;
    size_t position = value.def ? value.index : loop.positionOf(&value);
    for (Value* needed : {loop.initial[position], loop.next[position], inst->results[position]}) markLive(needed);
  }

  bool dropDeadResults(Inst& inst) {
    auto isLive = [&](const Value* result) { return liveValues.lookup(result); };
    if (std::ranges::all_of(inst.results, isLive)) return false;
    std::vector<bool> kept;
    for (const Value* result : inst.results) kept.push_back(isLive(result));
    keepResults(inst, kept);
    return true;
  }

  EffectAnalysis& effects;
  std::vector<Node> nodes;
  ValueTable<unsigned> definers;
  ValueTable<bool> liveValues;
  std::vector<unsigned> pendingNodes;
  Values pendingValues;
  unsigned lastSwept = 0;
};

} // namespace

bool removeDeadCode(Function& function, EffectAnalysis& effects) {
  return !function.isDeclaration() && Liveness(function, effects).sweep(function.entry());
}

bool eliminateDeadCode(Module& module, PassContext&) {
  EffectAnalysis effects;
  bool changed = false;
  for (Function* function : structuredFunctions(module)) changed |= removeDeadCode(*function, effects);
  return removeDeadFunctions(module) || changed;
}

} // namespace talus
