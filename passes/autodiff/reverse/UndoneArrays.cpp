#include "passes/autodiff/reverse/UndoneArrays.h"

#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/Checkpoints.h"
#include "passes/autodiff/reverse/LoopShapes.h"
#include "passes/autodiff/reverse/Recomputing.h"
#include "passes/opt/FunctionFacts.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace talus::autodiff {
namespace {

bool isCheckpointed(const Inst& inst) { return isLoop(inst) && checkpointOf(inst.body()); }

/// The versions that an array goes through, as each instruction takes it over from the last.
struct Chain {
  std::unordered_set<const Value*> versions;
  std::vector<const Inst*> changers;
  std::vector<const Inst*> inverted;
  /// Whether it passes from one pass of its loop to the next.
  bool isCarried = false;
  /// Whether it is changed on the way, or comes round again. If neither, each pass makes it anew, and can afford a
  /// copy.
  bool isReused = false;
};

class ChainFinder {
public:
  ChainFinder(Differentiator& differentiator, const Function& function, const Activity& activity,
              const BodyFacts& facts)
      : differentiator(differentiator), function(function), activity(activity), facts(facts) {
    visit(function.entry(), nullptr);
  }

  /// The instruction whose region holds this one, or null.
  const Inst* parentOf(const Inst* inst) const { return parents.at(inst); }

  std::vector<Chain> find(const Indices& parameters) {
    std::vector<Chain> chains;
    std::unordered_set<const Value*> covered;
    auto add = [&](Chain chain) {
      covered.insert(chain.versions.begin(), chain.versions.end());
      chains.push_back(std::move(chain));
    };
    for (Value* parameter : pick(function.entry().arguments, parameters)) add(follow(parameter, nullptr, nullptr));
    for (auto [inst, array] : demands)
      if (std::optional<Chain> chain = covered.contains(array) ? std::nullopt : bestChain(*inst, array))
        add(std::move(*chain));
    return chains;
  }

private:
  /// The values that the reverse of an active instruction needs as they are, and not just some of their elements.
  Values neededWhole(const Inst& inst) const {
    if (auto rule = inst.match<op::WithRule>()) return {rule->closure};
    if (isCheckpointed(inst)) return freeValues(inst.body());
    if (!isCall(inst.op) || std::ranges::none_of(typesOf(Call(inst).arguments), &Type::isArray)) return {};
    const Function* callee = transparentCallee(inst);
    bool isNeeded =
        inst.op != Op::Apply || (callee && (callee->recompute || needsWholeArrays(differentiator, *callee)));
    return isNeeded ? toValues(Call(inst).arguments) : Values();
  }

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
      if (isCheckpointed(*inst)) continue;
      for (const Region& region : inst->regions) visit(*region.front(), inst);
    }
  }

  /// Everything is inside null, which stands for the function.
  bool isInside(const Inst* inst, const Inst* outer) const {
    while (inst && inst != outer) inst = parentOf(inst);
    return inst == outer;
  }

  /// The array is copied once after the loop that is chosen, so an outer loop is better than an inner one. But a loop
  /// over all its elements pays for that copy.
  std::optional<Chain> bestChain(const Inst& user, Value* array) {
    std::optional<Chain> best;
    for (const Inst* loop = parentOf(&user); loop; loop = parentOf(loop)) {
      if (!isLoop(*loop)) continue;
      Chain chain = follow(array, loop, &user);
      if (!chain.isCarried || !chain.isReused) continue;
      best = std::move(chain);
      if (coversArray(*loop, array)) break;
    }
    return best;
  }

  bool coversArray(const Inst& loop, Value* array) {
    if (!counts) counts.emplace(function);
    return autodiff::coversArray(loop, array, *counts);
  }

  /// Follows the array within the loop `bound`, or the whole function, as far as it can be undone. It also ends at a
  /// loop over all its elements, where a copy costs less; but not at one around `user`, which needs the array.
  Chain follow(Value* array, const Inst* bound, const Inst* user) {
    Chain chain;
    for (Values pending{array}; !pending.empty();) {
      Value* version = pending.back();
      pending.pop_back();
      if (!chain.versions.insert(version).second) continue;
      for (auto [taker, operand] : takers[version]) {
        if (taker == bound || !isInside(taker, bound)) return {};
        chain.changers.push_back(taker);
        if (isLoop(*taker) && !(user && isInside(user, taker)) && coversArray(*taker, version) && !holdsDemand(*taker))
          continue;
        std::optional<Values> next = successors(*taker, operand);
        if (!next) continue;
        chain.inverted.push_back(taker);
        chain.isReused |= changesAnArray(*taker) || taker->op == Op::Apply || std::ranges::count(*next, array) != 0;
        if (taker->op == Op::Yield && parentOf(taker) == bound) {
          chain.isCarried = true;
          next->pop_back(); // The loop's result, which is stored.
        }
        append(pending, *next);
      }
    }
    return chain;
  }

  bool holdsDemand(const Inst& loop) const {
    return std::ranges::any_of(demands, [&](const auto& demand) { return isInside(demand.first, &loop); });
  }

  /// What an operand becomes, with a loop's result last. Nothing if the instruction has no inverse.
  std::optional<Values> successors(const Inst& taker, size_t operand) const {
    if (taker.op == Op::Return) return Values();
    const Function* callee = transparentCallee(taker);
    if (changesAnArray(taker) ||
        (callee && (!callee->recompute || undoingOf(*callee, differentiator.effects) != Undoing::Never)))
      return pick(taker.results, arrayPositions(typesOf(taker.results)));
    const Inst& control = taker.op == Op::Yield ? *parentOf(&taker) : taker;
    if (control.regions.empty() || isCheckpointed(control)) return std::nullopt;
    // A loop's operands, like those of a `yield`, end with one for each result.
    size_t position = operand + control.results.size() - taker.operands.size();
    if (control.op == Op::If) return Values{control.results[position]};
    return Values{Loop(control).carried[position], control.results[position]};
  }

  Differentiator& differentiator;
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

bool needsWholeArrays(Differentiator& differentiator, const Function& function) {
  std::unordered_map<const Function*, bool>& known = differentiator.needWholeArrays;
  std::unordered_set<const Function*> seen{&function};
  std::vector<const Function*> pending{&function};
  bool isFound = false;
  while (!isFound && !pending.empty()) {
    const Function* next = pending.back();
    pending.pop_back();
    if (known.contains(next)) {
      isFound = known[next];
      continue;
    }
    walk(*next, [&](const Inst& inst) {
      if (!isCall(inst.op) || std::ranges::none_of(typesOf(Call(inst).arguments), &Type::isArray)) return;
      const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
      // The library's rules are for factorizations, which cost more than a copy.
      isFound |= inst.op == Op::Vjp || inst.op == Op::TapedVjp || inst.op == Op::ParallelMap ||
                 (callee && mustStayWhole(*callee) && !callee->isLibrary);
      if (transparentCallee(inst) && seen.insert(callee).second) pending.push_back(callee);
    });
  }
  if (isFound) return known[&function] = true;
  for (const Function* reached : seen) known[reached] = false;
  return false;
}

UndoneArrays::UndoneArrays(Differentiator& differentiator, const Function& function, const Activity& activity,
                           const BodyFacts& facts, const Indices& parameters) {
  ChainFinder finder(differentiator, function, activity, facts);
  for (const Chain& chain : finder.find(parameters)) {
    arrays.insert(chain.versions.begin(), chain.versions.end());
    inverted.insert(chain.inverted.begin(), chain.inverted.end());
    for (const Inst* changer : chain.changers) {
      changers.insert(changer);
      for (const Inst* outer = finder.parentOf(changer); outer; outer = finder.parentOf(outer)) {
        changers.insert(outer);
        inverted.insert(outer);
      }
    }
  }
}

} // namespace talus::autodiff
