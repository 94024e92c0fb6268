#include "backend/codegen/InPlaceResults.h"

#include "ir/Views.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace talus::codegen {

InPlaceResults::InPlaceResults(const Module& module) {
  std::vector<const Function*> pending;
  std::unordered_map<const Function*, std::unordered_set<const Function*>> callers;
  for (const Function* function : module.functions()) {
    if (function->isDeclaration() || std::ranges::none_of(function->results, &Type::isArray)) continue;
    for (Type result : function->results) origins[function].push_back(result.isArray() ? unknown : other);
    pending.push_back(function);
    walk(*function, [&](const Inst& inst) {
      if (auto reference = inst.match<op::FunctionRef>()) callers[reference->function].insert(function);
    });
  }
  std::unordered_set<const Function*> isPending(pending.begin(), pending.end());
  while (!pending.empty()) {
    const Function* function = pending.back();
    pending.pop_back();
    isPending.erase(function);
    if (!update(*function)) continue;
    for (const Function* caller : callers[function])
      if (isPending.insert(caller).second) pending.push_back(caller);
  }
}

std::optional<size_t> InPlaceResults::parameterOf(const Function& function, size_t result) const {
  auto found = origins.find(&function);
  if (found == origins.end() || found->second[result] < 0) return std::nullopt;
  return found->second[result];
}

InPlaceResults::Origin InPlaceResults::merge(Origin first, Origin second) {
  if (first == unknown) return second;
  return second == unknown || second == first ? first : other;
}

bool InPlaceResults::update(const Function& function) {
  ValueTable<Values> chosenFrom;
  walk(function, [&](const Inst& inst) {
    if (inst.regions.empty()) return;
    for (Value* result : inst.results) {
      size_t i = result->index;
      if (inst.op == Op::If) {
        Choice choice(inst);
        chosenFrom[result] = {choice.yielded(0, result), choice.yielded(1, result)};
      } else {
        Loop loop(inst);
        chosenFrom[result] = {loop.carried[i]};
        chosenFrom[loop.carried[i]] = {loop.initial[i], loop.next[i]};
      }
    }
  });
  bool changed = false;
  const Values& results = function.entry().outputs();
  for (size_t i = 0; i < results.size(); ++i) {
    Origin& origin = origins[&function][i];
    if (origin == other) continue;
    Origin merged = merge(origin, trace(results[i], function, chosenFrom));
    changed |= std::exchange(origin, merged) != merged;
  }
  return changed;
}

InPlaceResults::Origin InPlaceResults::trace(Value* result, const Function& function,
                                             ValueTable<Values>& chosenFrom) const {
  Origin origin = unknown;
  std::unordered_set<const Value*> seen;
  for (Values pending = {result}; !pending.empty() && origin != other;) {
    Value* value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    const Inst* def = value->def;
    if (!chosenFrom[value].empty()) {
      append(pending, chosenFrom[value]);
    } else if (!def) {
      origin = merge(origin, function.parameters[value->index].owned ? static_cast<Origin>(value->index) : other);
    } else if (changedInPlace(*def) && value == def->result()) {
      pending.push_back(changedInPlace(*def));
    } else {
      auto callee = origins.find(def->op == Op::Apply ? Call(*def).direct() : nullptr);
      Origin passed = callee == origins.end() ? other : callee->second[value->index];
      if (passed >= 0) pending.push_back(Call(*def).arguments[passed]);
      if (passed == other) return other;
    }
  }
  return origin;
}

} // namespace talus::codegen
