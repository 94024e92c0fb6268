// The folds of `simplify` for branches, loops and checks, and what the code inside or after them may assume.
//
//   %y = if %c {
//     check false "…"                check (not %c) "…"
//     yield %z                 =>    %y = negate %x
//   } else {
//     yield (negate %x)
//   }
#include "ir/edit/Results.h"
#include "passes/analysis/Checkpoints.h"
#include "passes/opt/Simplifier.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

constexpr unsigned mostAssumptionDepth = 4;

bool alwaysFails(const Inst* inst) {
  auto check = inst->match<op::AnyCheck>();
  return check && booleanConstant(check->condition) == false;
}

} // namespace

void Simplifier::visitIf(Inst& inst) {
  Value* condition = inst.as<op::If>().condition;
  if (auto known = booleanConstant(condition)) return replace(inst.results, splice(inst.body(*known ? 0 : 1)));
  if (auto opposite = condition->match<op::Not>()) {
    condition = opposite->operand;
    inst.set(&op::If::condition, condition);
    std::swap(inst.regions[0], inst.regions[1]);
    inst.setFlag(Rare, false);
    changed = true;
  }
  if (separateFailingArm(inst)) return;
  unsigned firstInside = position + 1;
  for (size_t arm : {0, 1}) {
    Scope scope(*this);
    assume(condition, arm == 0);
    visitBlock(inst.body(arm));
  }
  keep(inst);
  foldIfResults(inst, firstInside);
}

/// If one arm always stops the program, the other can follow the `if` instead.
bool Simplifier::separateFailingArm(Inst& inst) {
  auto fails = [&](size_t arm) { return std::ranges::any_of(inst.body(arm).insts, alwaysFails); };
  if (!fails(0) && !fails(1)) return false;
  size_t failingArm = fails(0) ? 0 : 1;
  Block& failing = inst.body(failingArm);
  Block& surviving = inst.body(1 - failingArm);
  Value* condition = inst.as<op::If>().condition;
  Values results = std::exchange(inst.results, {});
  inst.setFlag(Repeated, false);

  failing.insts.erase(std::ranges::find_if(failing.insts, alwaysFails) + 1, failing.insts.end());
  auto isCheap = [&](const Inst* before) { return before == failing.insts.back() || before->op == Op::Constant; };
  if (std::ranges::all_of(failing.insts, isCheap)) {
    // The arm is only the check, which can test the condition itself.
    failing.insts.back()->set(&op::AnyCheck::condition, failingArm == 0 ? negation(condition) : condition);
    for (Inst* inner : failing.insts) visit(*inner);
    changed = true;
  } else {
    // The `if` stays for the failing arm alone.
    Builder builder(function, failing, inst.location);
    builder.yield({});
    inst.regions[1 - failingArm] = {function.createBlock()};
    builder.in(inst.body(1 - failingArm)).yield({});
    Scope scope(*this);
    assume(condition, failingArm == 0);
    visitBlock(failing);
    keep(inst);
  }
  assume(condition, failingArm == 1);
  if (surviving.insts.size() > 1 || !results.empty()) replace(results, splice(surviving));
  return true;
}

/// A result that only chooses between values from before the `if` becomes a `select`.
void Simplifier::foldIfResults(Inst& inst, unsigned firstInside) {
  Choice choice(inst);
  for (Value* result : inst.results) {
    Value* ifTrue = choice.yielded(0, result);
    Value* ifFalse = choice.yielded(1, result);
    bool areOutside = std::max(positions.lookup(ifTrue), positions.lookup(ifFalse)) < firstInside;
    if (ifTrue == ifFalse)
      replace(result, ifTrue);
    else if (areOutside && result->type.isTrivial())
      replace(result, make(op::Select{choice.condition, ifTrue, ifFalse}, result->type));
  }
}

void Simplifier::visitLoop(Inst& inst) {
  if (foldShortLoop(inst)) return;
  dropUnchangingValues(inst);
  counts.enterLoop(inst);
  {
    Scope scope(*this);
    if (Loop loop(inst); loop.isCounted) {
      facts.assume(loop.begin, 0, loop.index);
      facts.assume(loop.index, 1, loop.end);
    }
    ++loopDepth;
    visitBlock(inst.body());
    --loopDepth;
  }
  keep(inst);
}

/// Removes a loop that runs never or once.
bool Simplifier::foldShortLoop(Inst& inst) {
  Loop loop(inst);
  if (loop.isCounted && facts.proves(loop.end, 0, loop.begin)) {
    replace(inst.results, loop.initial);
    changed = true;
    return true;
  }
  bool runsOnce = loop.isCounted ? facts.proves(loop.begin, 1, loop.end) && facts.proves(loop.end, -1, loop.begin)
                                 : booleanConstant(loop.again) == false;
  if (!runsOnce || checkpointOf(loop.body)) return false;
  if (loop.isCounted) replace(loop.index, loop.begin);
  replace(loop.carried, loop.initial);
  splice(loop.body);
  for (Value* result : inst.results) replace(result, resolved(loop.next[result->index]));
  return true;
}

void Simplifier::dropUnchangingValues(Inst& inst) {
  Loop loop(inst);
  std::vector<bool> changes(loop.carried.size(), true);
  for (size_t i = 0; i < changes.size(); ++i) {
    if (loop.next[i] != loop.carried[i] && resolved(loop.next[i]) != loop.initial[i]) continue;
    changes[i] = false;
    replace(loop.carried[i], loop.initial[i]);
    replace(inst.results[i], loop.initial[i]);
  }
  keepResults(inst, changes);
}

void Simplifier::visitCheck(Inst& inst) {
  Value* condition = inst.as<op::AnyCheck>().condition;
  if (booleanConstant(condition) == true) {
    changed = true;
    return;
  }
  keep(inst);
  assume(condition, true);
  if (auto equality = condition->match<op::Equal>()) assumeEqual(equality->left, equality->right);
}

void Simplifier::visitIndexCheck(Inst& inst) {
  auto [index, count] = inst.as<op::CheckIndex>();
  Value* zero = integer(0);
  if (facts.proves(zero, 0, index) && facts.proves(index, 1, count)) {
    changed = true;
    return;
  }
  keepOrMerge(inst);
  facts.assume(zero, 0, index);
  facts.assume(index, 1, count);
}

void Simplifier::assume(Value* condition, bool truth, unsigned depth) {
  if (!condition->type.is(TypeKind::Bool) || booleanConstant(condition) || assumptions.lookup(condition)) return;
  Value* known = boolean(truth);
  assumptions[condition] = known;
  assumed.push_back(condition);
  const Inst* def = condition->def;
  if (!def || depth == mostAssumptionDepth) return;
  // The operands are known too, of a `not`, of an `and` that holds, and of an `or` that does not.
  if (def->op == Op::Not || def->op == (truth ? Op::And : Op::Or))
    for (Value* operand : def->operands) assume(operand, truth != (def->op == Op::Not), depth + 1);
  if (def->op == Op::Less || def->op == Op::LessEqual) assumeComparison(*def, truth);
}

void Simplifier::assumeComparison(const Inst& comparison, bool truth) {
  auto [left, right] = comparison.as<op::Binary>();
  if (!left->type.is(TypeKind::Int)) return;
  int gap = comparison.op == Op::Less ? 1 : 0;
  if (truth)
    facts.assume(left, gap, right);
  else
    facts.assume(right, 1 - gap, left);
}

/// Lets the earlier of two equal integers, most often counts, stand for the later.
void Simplifier::assumeEqual(Value* left, Value* right) {
  left = resolved(left);
  right = resolved(right);
  if (!left->type.is(TypeKind::Int) || left == right) return;
  if (positions.lookup(right) < positions.lookup(left)) std::swap(left, right);
  if (integerConstant(right)) return;
  assumptions[right] = left;
  assumed.push_back(right);
}

} // namespace talus
