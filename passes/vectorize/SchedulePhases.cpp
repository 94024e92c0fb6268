// Gives each part of a loop's body the earliest phase that what it waits for allows.
#include "ir/DerivedNames.h"
#include "ir/Scalars.h"
#include "passes/vectorize/Phases.h"
#include "support/Format.h"

#include <utility>

namespace talus::vectorize {
namespace {

/// A parallel phase between two serial ones must save more than it costs to pass values in and out.
constexpr size_t leastMiddleWeight = 12;

bool isTapeOp(const Inst& inst) {
  return inst.op == Op::TapeAllocate || inst.op == Op::TapeMark || inst.op == Op::TapeLoad || isTapeWrite(inst);
}

/// Why the instruction has no form in lanes, or nothing if it has one.
std::string whyScalar(const Inst& inst, const LoopInterior& interior) {
  auto holdsLanes = [](const Value* value) { return value->type.is(TypeKind::Lanes); };
  if (std::ranges::any_of(inst.results, holdsLanes) || std::ranges::any_of(inst.operands, holdsLanes))
    return "its lanes are taken by the directions of a derivative";
  if (isCall(inst.op)) {
    const Function* callee = Call(inst).direct();
    bool hasName = callee && !callee->sourceName.empty() && callee->sourceName[0] != '_';
    return format("it calls {}{}", hasName ? format("'{}'", callee->sourceName) : "a function", onLineOf(inst));
  }
  if (inst.op == Op::MatrixProduct) return "it multiplies matrices" + onLineOf(inst);
  if (inst.op == Op::Closure) return "it makes a closure" + onLineOf(inst);
  if (inst.op != Op::TapeStore && inst.op != Op::TapeLoad) return {};
  TapeAccess access(inst);
  bool isPlain =
      std::ranges::all_of(typesOf(access.record), [](Type type) { return isScalar(type) || type.is(TypeKind::Tape); });
  return isPlain || !interior.isInvariant(access.tape) ? "" : "the reverse sweep needs whole arrays of each pass";
}

std::string whyCarried(const Value& carried) {
  std::string_view name = carried.name.substr(0, carried.name.find_first_of(".$"));
  std::string what = carried.type.isArray() ? "an array" : "a value";
  if (!name.empty() && name[0] != '_')
    what = format(isDerivedName(carried.name) ? "the derivative of '{}'" : "'{}'", name);
  return carried.type.isArray() ? format("its passes may change the same elements of {}", what)
                                : format("each pass needs {} from the one before", what);
}

class Scheduler {
public:
  Scheduler(const Inst& loop, std::vector<Dependence>& dependences, const Uses& uses)
      : loop(loop), dependences(dependences), uses(uses) {
    interior.enter(loop);
    for (Value* carried : Loop(loop).carried) definers[carried] = addNode({.value = carried});
    addBlock(loop.body(), {});
    tieTapeNodes();
  }

  Schedule run() {
    unsigned last = phaseCount - 1;
    settle(last);
    if (!seldomChanges() && weightOf(2) < leastMiddleWeight &&
        std::ranges::any_of(nodes, [](const Node& node) { return node.phase >= 2; }))
      settle(last = 1);
    while (demote()) settle(last);
    bool isSpeculated = seldomChanges();
    sinkCheapNodes(isSpeculated ? 3 : 1);
    Schedule schedule{.obstacle = obstacle(), .seldomChanges = isSpeculated};
    for (const Node& node : nodes) (node.inst ? schedule.ofInst[node.inst] : schedule.ofValue[node.value]) = node.phase;
    return schedule;
  }

private:
  struct Edge {
    size_t node;
    /// It passes a value that cannot go from scalar code into lanes.
    bool isBulky = false;
  };

  /// An instruction with all that is inside it, or a result of a branch, or a carried value.
  struct Node {
    const Inst* inst = nullptr;
    const Value* value = nullptr;
    std::vector<Edge> waitsFor;
    std::vector<size_t> followers;
    std::string whyScalar;
    bool usesTape = false;
    bool isSerial = false;
    unsigned phase = 0;
  };

  size_t addNode(Node node) {
    nodes.push_back(std::move(node));
    return nodes.size() - 1;
  }

  void link(size_t first, size_t then, bool isBulky = false) {
    nodes[then].waitsFor.push_back({first, isBulky});
    nodes[first].followers.push_back(then);
  }

  void tie(size_t one, size_t other) {
    link(one, other);
    link(other, one);
  }

  void linkValue(const Value* value, size_t user) {
    if (auto found = definers.find(value); found != definers.end()) link(found->second, user, !isScalar(value->type));
  }

  /// An array must be read before it changes, or it would be copied.
  void noteArrayUse(const Value* array, size_t node, bool consumes) {
    if (array->type.isTrivial()) return;
    while (array->def && lenderOf(*array->def)) array = lenderOf(*array->def);
    if (!consumes) return readers[array].push_back(node);
    for (size_t reader : readers[array])
      if (reader != node) link(reader, node);
  }

  void addBlock(const Block& block, Values conditions) {
    for (const Inst* inst : allButTerminator(block)) {
      if (inst->op != Op::If || stoppingArm(*inst)) {
        addInst(*inst, conditions);
        continue;
      }
      Choice choice(*inst);
      conditions.push_back(choice.condition);
      for (const Block* arm : choice.arms) addBlock(*arm, conditions);
      for (const Value* result : inst->results) {
        size_t node = definers[result] = addNode({.value = result});
        for (const Value* condition : conditions) linkValue(condition, node);
        for (size_t arm : {0, 1}) {
          linkValue(choice.yielded(arm, result), node);
          noteArrayUse(choice.yielded(arm, result), node, true);
        }
      }
      conditions.pop_back();
    }
  }

  void addInst(const Inst& inst, const Values& conditions) {
    size_t node = addNode({.inst = &inst});
    for (const Value* value : joined(freeValues(inst), conditions)) linkValue(value, node);
    if (lastCheck && !canSpeculate(inst)) link(*lastCheck, node);
    walk(inst, [&](const Inst& inner) {
      if (nodes[node].whyScalar.empty()) nodes[node].whyScalar = whyScalar(inner, interior);
      if (effectOf(inner.op) == Effect::Stops || isCall(inner.op)) lastCheck = node;
      nodes[node].usesTape |= isTapeOp(inner);
      allocatesTape |= inner.op == Op::TapeAllocate || inner.op == Op::TapeMark;
      for (size_t i = 0; i < inner.operands.size(); ++i)
        noteArrayUse(inner.operands[i], node, consumesOperand(inner, i));
    });
    for (const Value* result : inst.results) definers[result] = node;
    if (std::optional<Addition> addition = additionBy(inst, uses);
        addition && definers.contains(addition->read->result()))
      tie(definers.at(addition->read->result()), node);
  }

  /// The order of these shows in no operand. But records that were allocated before the loop are each on their own.
  void tieTapeNodes() {
    std::optional<size_t> first;
    for (size_t node = 0; allocatesTape && node < nodes.size(); ++node) {
      if (!nodes[node].usesTape) continue;
      if (first) tie(*first, node);
      first = first.value_or(node);
    }
  }

  /// The carried values are the first nodes. A serial one waits for its next value.
  void closeCycles() {
    isClosed.resize(dependences.size());
    for (size_t position = 0; position < dependences.size(); ++position) {
      if (dependences[position].role != Role::Serial || isClosed[position]) continue;
      isClosed[position] = true;
      linkValue(Loop(loop).next[position], position);
    }
  }

  std::vector<bool> reach(size_t start, bool forwards) const {
    std::vector<bool> isReached(nodes.size());
    for (std::vector<size_t> pending{start}; !pending.empty();) {
      size_t node = pending.back();
      pending.pop_back();
      if (isReached[node]) continue;
      isReached[node] = true;
      if (forwards) pending.insert(pending.end(), nodes[node].followers.begin(), nodes[node].followers.end());
      for (Edge edge : forwards ? std::span<const Edge>() : nodes[node].waitsFor) pending.push_back(edge.node);
    }
    return isReached;
  }

  void settle(unsigned lastPhase) {
    closeCycles();
    for (Node& node : nodes) {
      node.isSerial = !node.whyScalar.empty();
      node.phase = 0;
    }
    for (size_t position = 0; position < dependences.size(); ++position) {
      if (dependences[position].role != Role::Serial || nodes[position].isSerial) continue;
      std::vector<bool> isAfter = reach(position, true);
      std::vector<bool> isBefore = reach(position, false);
      for (size_t node = 0; node < nodes.size(); ++node) nodes[node].isSerial |= isAfter[node] && isBefore[node];
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (Node& node : nodes) changed |= raise(node, lastPhase);
    }
  }

  bool raise(Node& node, unsigned lastPhase) {
    unsigned phase = node.phase;
    for (Edge edge : node.waitsFor) {
      phase = std::max(phase, nodes[edge.node].phase);
      node.isSerial |= edge.isBulky && isSerial(nodes[edge.node].phase);
    }
    if (isSerial(phase) != node.isSerial) phase = std::min(phase + 1, lastPhase);
    bool changed = std::exchange(node.phase, phase) != phase;
    // A serial phase can hand only scalars to a later one.
    for (Edge edge : node.waitsFor)
      if (unsigned& earlier = nodes[edge.node].phase; edge.isBulky && isSerial(earlier))
        changed |= std::exchange(earlier, phase) != phase;
    return changed;
  }

  /// Serial code cannot work on the lanes' own sums, nor among their accesses to a shared array.
  bool demote() {
    bool changed = false;
    for (Dependence& dependence : dependences) {
      auto meetsSerialCode = [&](const Value* version) {
        auto found = definers.find(version);
        if (found == definers.end()) return false;
        auto usesVersion = [&](size_t follower) {
          const Node& node = nodes[follower];
          return isSerial(node.phase) && node.inst && std::ranges::count(freeValues(*node.inst), version) != 0;
        };
        return isSerial(nodes[found->second].phase) || std::ranges::any_of(nodes[found->second].followers, usesVersion);
      };
      if (!std::ranges::any_of(dependence.versions, meetsSerialCode)) continue;
      dependence = {};
      changed = true;
    }
    return changed;
  }

  /// A subscript or an element that only serial code needs is cheaper to get there than to take out of a vector.
  void sinkCheapNodes(unsigned firstPhase) {
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (!node->inst || node->followers.empty() || isSerial(node->phase)) continue;
      const Inst& inst = *node->inst;
      bool isCheap = inst.op == Op::Aggregate || (inst.op == Op::Extract && interior.isInvariant(Access(inst).base)) ||
                     ((inst.op == Op::Add || inst.op == Op::Subtract || inst.op == Op::Multiply) &&
                      inst.result()->type.is(TypeKind::Int) && !isVersion(inst.result()));
      unsigned phase = nodes[node->followers.front()].phase;
      auto isThere = [&](size_t follower) { return nodes[follower].phase == phase; };
      if (isCheap && isSerial(phase) && phase >= firstPhase && std::ranges::all_of(node->followers, isThere))
        node->phase = phase;
    }
  }

  bool seldomChanges() const {
    auto isSimple = [](const Inst& inst) {
      return canSpeculate(inst) && isScalar(inst.result()->type) && (isScalarOp(inst.op) || inst.op == Op::Select);
    };
    bool found = false;
    for (const Node& node : nodes) {
      if (node.phase != 1) continue;
      if (node.inst ? !isSimple(*node.inst) || !node.whyScalar.empty() : node.value->def != nullptr) return false;
      if (node.inst) continue;
      if (!isScalar(node.value->type) || !mayKeep(Loop(loop).next[Loop(loop).positionOf(node.value)], node.value))
        return false;
      found = true;
    }
    return found;
  }

  bool isVersion(const Value* value) const {
    return std::ranges::any_of(dependences,
                               [&](const Dependence& one) { return std::ranges::count(one.versions, value) != 0; });
  }

  size_t weightOf(unsigned phase) const {
    constexpr size_t slowWeight = 12;
    size_t weight = 0;
    for (const Node& node : nodes)
      if (node.inst && node.phase == phase)
        walk(*node.inst, [&](const Inst& inst) { weight += isSlowMath(inst) || isLoop(inst) ? slowWeight : 1; });
    return weight;
  }

  std::string obstacle() const {
    for (const Node& node : nodes)
      if (!node.whyScalar.empty()) return node.whyScalar;
    for (size_t position = 0; position < dependences.size(); ++position)
      if (dependences[position].role == Role::Serial) return whyCarried(*Loop(loop).carried[position]);
    return {};
  }

  const Inst& loop;
  std::vector<Dependence>& dependences;
  const Uses& uses;
  LoopInterior interior;
  std::vector<Node> nodes;
  std::unordered_map<const Value*, size_t> definers;
  std::unordered_map<const Value*, std::vector<size_t>> readers;
  /// What is not pure may rely on the checks before it.
  std::optional<size_t> lastCheck;
  bool allocatesTape = false;
  std::vector<bool> isClosed;
};

} // namespace

bool mayKeep(const Value* next, const Value* carried, unsigned depth) {
  constexpr unsigned deepest = 4;
  if (next == carried) return true;
  auto math = next->match<op::Math>();
  bool chooses = next->definedBy(Op::Select) ||
                 (math && (math->function == MathFunction::Min || math->function == MathFunction::Max));
  return chooses && depth < deepest &&
         std::ranges::any_of(
             next->def->operands, [&](const Value* operand) { return mayKeep(operand, carried, depth + 1); });
}

Schedule schedulePhases(const Inst& loop, std::vector<Dependence>& dependences, const Uses& uses) {
  return Scheduler(loop, dependences, uses).run();
}

} // namespace talus::vectorize
