#include "passes/autodiff/reverse/Places.h"

#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "ir/edit/Rewriter.h"
#include "ir/edit/Uses.h"
#include "passes/ownership/Moves.h"

#include <algorithm>
#include <unordered_set>

namespace talus::autodiff {
namespace {

bool onlyPicks(const Inst& inst) {
  if (inst.op == Op::Yield) return true;
  bool isPart = (inst.op == Op::Extract || inst.op == Op::Default) && inst.result()->type.isArray();
  return isPart || isChooser(inst);
}

/// Emits the chooser for one result of an `if`. The subscripts and conditions that it needs from inside an arm become
/// further results. Gives null if an arm computes the array in some other way.
Value* emitChooser(Builder& builder, Cloner& cloner, Inst& branch, const Value* result) {
  Choice choice(branch);
  std::vector<Recipe> recipes;
  std::vector<Values> given;
  std::unordered_set<const Inst*> inArms;
  for (const Block* arm : choice.arms) inArms.insert(arm->insts.begin(), arm->insts.end());
  for (size_t arm : {0, 1}) {
    Value* yielded = choice.yielded(arm, result);
    recipes.emplace_back(ValueSpan(&yielded, 1),
                         [&](const Value* value) { return inArms.contains(value->def) && onlyPicks(*value->def); });
    for (const Value* input : recipes.back().inputs)
      if (input->type.isArray() && inArms.contains(input->def)) return nullptr;
  }
  for (size_t arm : {0, 1}) {
    given.push_back(recipes[arm].inputs);
    for (Value*& input : given.back())
      if (inArms.contains(input->def)) input = carryOut(*builder.function, branch, arm, input);
  }
  auto emitArm = [&](size_t arm) {
    return [&, arm](Builder& inner) {
      recipes[arm].emit(inner, cloner, given[arm]);
      return Values{cloner.mapped(choice.yielded(arm, result))};
    };
  };
  return builder.ifThenElse(choice.condition, emitArm(0), emitArm(1)).front();
}

} // namespace

bool Place::mayOverlap(const Place& other) const {
  auto [mine, theirs] = std::ranges::mismatch(path, other.path);
  return root == other.root && (mine == path.end() || theirs == other.path.end());
}

bool isChooser(const Inst& inst) {
  if (inst.op != Op::If || inst.results.size() != 1 || !inst.result()->type.isArray()) return false;
  return std::ranges::all_of(Choice(inst).arms, [](const Block* arm) {
    return std::ranges::all_of(arm->insts, [](const Inst* inner) { return onlyPicks(*inner); });
  });
}

void separateChoosers(Function& function) {
  bool choosesArrays = false;
  walk(function, [&](const Inst& inst) {
    choosesArrays |= inst.op == Op::If && std::ranges::any_of(typesOf(inst.results), &Type::isArray);
  });
  if (!choosesArrays) return;

  ownership::Moves moves(function);
  Cloner cloner;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& before, Inst& inst) {
    if (inst.op != Op::If || isChooser(inst)) return true;
    Builder after = rewriter.after(before);
    for (const Value* result : Values(inst.results)) {
      if (!result->type.isArray() || !moves.isBorrowed(result)) continue;
      Value* chosen = emitChooser(after, cloner, inst, result);
      if (!chosen) continue;
      chosen->name = result->name;
      rewriter.replace(result, chosen);
    }
    return true;
  });
}

Recipe::Recipe(ValueSpan values, FunctionRef<bool(const Value*)> isMade) {
  std::unordered_set<const Value*> seen;
  auto include = [&](auto& self, Value* value) -> void {
    if (!seen.insert(value).second) return;
    if (!isMade(value)) return inputs.push_back(value);
    for (Value* operand : freeValues(*value->def)) self(self, operand);
    steps.push_back(value->def);
  };
  for (Value* value : values) include(include, value);
}

void Recipe::emit(Builder& builder, Cloner& cloner, ValueSpan given) const {
  cloner.map(inputs, given);
  for (const Inst* step : steps) cloner.clone(builder, *step);
}

} // namespace talus::autodiff
