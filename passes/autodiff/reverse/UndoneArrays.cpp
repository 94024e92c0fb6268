#include "passes/autodiff/reverse/UndoneArrays.h"

#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Affine.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/Checkpoints.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace talus::autodiff {
namespace {

/// The versions that an array goes through in one loop, as each instruction takes it over from the last.
struct Chain {
  std::unordered_set<const Value*> versions;
  std::vector<const Inst*> changers;
  /// Whether it passes from one pass to the next, and whether it is changed on the way.
  bool isCarried = false;
  bool isChanged = false;
};

class ChainFinder {
public:
  ChainFinder(const Function& function, const Activity& activity, const BodyFacts& facts)
      : function(function), activity(activity), facts(facts) {
    visit(function.entry(), nullptr);
  }

  /// The instruction whose region holds this one, or null.
  const Inst* parentOf(const Inst* inst) const { return parents.at(inst); }

  /// The chains that are worth undoing.
  std::vector<Chain> find() {
    std::vector<Chain> chains;
    std::unordered_set<const Value*> covered;
    for (auto [inst, array] : demands) {
      if (covered.contains(array)) continue;
      std::optional<Chain> chain = bestChain(*inst, array);
      if (!chain) continue;
      covered.insert(chain->versions.begin(), chain->versions.end());
      chains.push_back(std::move(*chain));
    }
    return chains;
  }

private:
  void visit(const Block& block, const Inst* parent) {
    for (const Inst* inst : block.insts) {
      parents[inst] = parent;
      for (size_t i = 0; i < inst->operands.size(); ++i)
        if (inst->operands[i]->type.isArray() && facts.moves(*inst, i)) takers[inst->operands[i]].emplace_back(inst, i);
      if (parent && activity.isActive(*inst))
        for (Value* value : neededWhole(*inst))
          for (Value* input : facts.recipeOf(value).inputs)
            if (input->type.isArray() && !facts.isStable(input)) demands.emplace_back(inst, input);
      // The body of a checkpointed loop becomes a function of its own, with a plan of its own.
      if (isLoop(*inst) && checkpointOf(inst->body())) continue;
      for (const Region& region : inst->regions) visit(*region.front(), inst);
    }
  }

  bool isInside(const Inst* inst, const Inst& outer) const {
    while (inst && inst != &outer) inst = parentOf(inst);
    return inst != nullptr;
  }

  /// The array is copied once after the loop that is chosen, so an outer loop is better than an inner one. But a loop
  /// over all its elements pays for that copy.
  std::optional<Chain> bestChain(const Inst& user, Value* array) {
    std::optional<Chain> best;
    for (const Inst* loop = parentOf(&user); loop; loop = parentOf(loop)) {
      if (!isLoop(*loop)) continue;
      std::optional<Chain> chain = follow(array, *loop, user);
      if (!chain || !chain->isCarried || !chain->isChanged) continue;
      best = std::move(chain);
      if (coversArray(*loop, array)) break;
    }
    return best;
  }

  /// Whether the loop runs to about the array's count.
  bool coversArray(const Inst& loop, Value* array) {
    if (!counts) counts.emplace(function);
    Value* end = Loop(loop).isCounted ? Offset(Loop(loop).end).base : nullptr;
    auto counted = end ? end->match<op::ArrayCount>() : std::nullopt;
    return (counted ? counts->origin(counted->array) : end) == counts->origin(array);
  }

  /// Gives nothing if some step cannot be undone, or if a copy in each pass costs less.
  std::optional<Chain> follow(Value* array, const Inst& bound, const Inst& user) {
    Chain chain;
    for (Values pending{array}; !pending.empty();) {
      Value* version = pending.back();
      pending.pop_back();
      if (!chain.versions.insert(version).second) continue;
      for (auto [taker, operand] : takers[version]) {
        if (taker == &bound || !isInside(taker, bound)) return std::nullopt;
        if (isLoop(*taker) && !isInside(&user, *taker) && coversArray(*taker, version)) return std::nullopt;
        Values next = successors(*taker, operand);
        if (next.empty()) return std::nullopt;
        chain.changers.push_back(taker);
        chain.isChanged |= taker->op != Op::Yield && !isLoop(*taker);
        if (taker->op == Op::Yield && parentOf(taker) == &bound) {
          chain.isCarried = true;
          next.pop_back(); // The loop's result, which is stored.
        }
        append(pending, next);
      }
    }
    return chain;
  }

  /// What an operand becomes, with a loop's result last. Empty if the instruction has no inverse.
  Values successors(const Inst& taker, size_t operand) const {
    if (isAccess(taker) || taker.op == Op::ArrayAppend || taker.op == Op::ArrayDropLast) {
      Values arrays = taker.results;
      std::erase_if(arrays, [](const Value* result) { return !result->type.isArray(); });
      return arrays;
    }
    const Inst& control = taker.op == Op::Yield ? *parentOf(&taker) : taker;
    if (control.regions.empty() || (isLoop(control) && checkpointOf(control.body()))) return {};
    // A loop's operands, like those of a `yield`, end with one for each result.
    size_t position = operand + control.results.size() - taker.operands.size();
    if (control.op == Op::If) return {control.results[position]};
    return {Loop(control).carried[position], control.results[position]};
  }

  const Function& function;
  const Activity& activity;
  const BodyFacts& facts;
  std::optional<ArrayCounts> counts;
  std::unordered_map<const Inst*, const Inst*> parents;
  /// For each array, the instructions that move it, and as which operand. There may be one in each arm of an `if`.
  std::unordered_map<const Value*, std::vector<std::pair<const Inst*, size_t>>> takers;
  /// Instructions with an array that they need whole, and that changes later.
  std::vector<std::pair<const Inst*, Value*>> demands;
};

} // namespace

Values neededWhole(const Inst& inst) {
  if (auto rule = inst.match<op::WithRule>()) return {rule->closure};
  if (isLoop(inst)) return checkpointOf(inst.body()) ? freeValues(inst.body()) : Values();
  if (!isCall(inst.op)) return {};
  Call call(inst);
  bool runsAgain = inst.op != Op::Apply || (call.direct() && call.direct()->recompute);
  return runsAgain ? toValues(call.arguments) : Values();
}

UndoneArrays::UndoneArrays(const Function& function, const Activity& activity, const BodyFacts& facts) {
  ChainFinder finder(function, activity, facts);
  for (const Chain& chain : finder.find()) {
    arrays.insert(chain.versions.begin(), chain.versions.end());
    for (const Inst* changer : chain.changers)
      while (changer && changers.insert(changer).second) changer = finder.parentOf(changer);
  }
}

} // namespace talus::autodiff
