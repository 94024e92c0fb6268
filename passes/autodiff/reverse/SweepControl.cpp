// The reverse of branches and loops. An `if` gets a reverse `if` on the same condition, and a loop a reverse loop:
//
//   %y = for 0, %n, %x (%i, %a) {        %y = for 0, %n, %x (%i, %a) {        %dx, %dk = for [reversed] 0, %n, %dy, 0
//     %b = multiply %a, %k                 %b = multiply %a, %k                   (%i, %db, %sum) {
//                                  =>      tape_store %tape, %i, %a             %a = tape_load %tape, %i
//     yield %b                             yield %b                             yield %db · %k, %sum + %db · %a
//   }                                    }                                    }
//
// The adjoint of a value from outside, as that of %k here, passes through as one more result or carried value.
#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Checkpoints.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Slopes.h"
#include "passes/autodiff/reverse/LoopShapes.h"
#include "passes/autodiff/reverse/Sweep.h"

#include <utility>

namespace talus::autodiff {
namespace {

Value* isAnyNonzero(Builder& builder, const Values& numbers) {
  Value* found = builder.boolean(false);
  for (Value* number : numbers)
    found = builder.binary(Op::Or, found, builder.compare(Op::NotEqual, number, builder.real(number->type, 0)));
  return builder.unary(Op::LaneAny, found);
}

bool isChoice(const Value* value) {
  return value->def && (choosesAnOperand(*value->def) || value->def->op == Op::Select);
}

/// `code` is an instruction or a block.
template <class Code> bool isMovedIn(const Code& code, const Value* array, const BodyFacts& facts) {
  bool isMoved = false;
  walk(code, [&](const Inst& inst) {
    for (size_t i = 0; i < inst.operands.size(); ++i) isMoved |= inst.operands[i] == array && facts.moves(inst, i);
  });
  return isMoved;
}

} // namespace

/// The undone arrays from outside that the `if` may take over.
Values Sweep::undoneIn(const Inst& branch) {
  if (!undone.areChangedBy(branch)) return {};
  Values arrays = freeValues(branch);
  std::erase_if(arrays, [&](Value* array) { return !undone.contains(array) || !isMovedIn(branch, array, facts); });
  return arrays;
}

/// Each reverse arm starts from the same adjoints of the roots. Those that either arm changes become the results of the
/// reverse `if`, and so do the earlier versions of the arrays that it undoes.
void Sweep::branch(Builder& builder, Inst& inst) {
  Values roots = adjoints.activeRoots(freeValues(inst));
  if (canDelay(inst)) return delayedBranch(builder, inst, roots);

  Value* condition = primals.restore(Choice(inst).condition);
  Values seeds = adjoints.ofEach(inst.results);
  Values before = adjoints.ofEach(roots);
  Values arrays = undoneIn(inst);
  Indices undoneResults = undone.among(inst.results);
  Values laterVersions;
  for (Value* result : pick(inst.results, undoneResults)) laterVersions.push_back(rollback.versionOf(result));

  Values after[2];
  Values versions[2];
  Scope* arms[2];
  for (size_t arm : {0, 1}) {
    Block& body = inst.body(arm);
    adjoints.setEach(roots, before);
    arms[arm] = &primals.enterArm(inst, arm, *function.createBlock());
    // An array that this arm does not take over ends in it, and so can move to the tape.
    for (Value* array : arrays) rollback.set(array, isMovedIn(body, array, facts) ? nullptr : primals.storeHere(array));
    passVersions(body.terminator(), body.outputs(), undoneResults, laterVersions);
    Builder inner = primals.reverseBuilder();
    block(inner, body, body.outputs(), seeds);
    primals.leave();
    after[arm] = adjoints.ofEach(roots);
    for (Value* array : arrays) versions[arm].push_back(rollback.of(array));
  }

  Indices changed =
      positionsWhere(roots.size(), [&](size_t i) { return after[0][i] != before[i] || after[1][i] != before[i]; });
  for (size_t arm : {0, 1}) {
    primals.reenter(*arms[arm]);
    Builder inner = builder.in(*arms[arm]->reverse);
    Values outputs;
    for (int i : changed) outputs.push_back(after[arm][i] ? after[arm][i] : primals.zeroLike(inner, roots[i]));
    inner.yield(joined(outputs, versions[arm]));
    primals.leave();
  }
  Inst* reversed = builder.create(op::If{condition}, typesOf(arms[0]->reverse->outputs()));
  reversed->regions = {{arms[0]->reverse}, {arms[1]->reverse}};
  adjoints.setEach(roots, before);
  adjoints.setEach(pick(roots, changed), reversed->results);
  for (int i : changed)
    if (!after[0][i] || !after[1][i]) adjoints.markOftenZero(adjoints.of(roots[i]));
  for (size_t i = 0; i < arrays.size(); ++i) rollback.set(arrays[i], reversed->results[changed.size() + i]);
}

/// A `yield` or a loop hands on the operands `passed`. Those at these positions get the versions of what they become.
void Sweep::passVersions(const Inst& inst, ValueSpan passed, const Indices& positions, ValueSpan versions) {
  size_t first = inst.operands.size() - passed.size();
  for (size_t i = 0; i < positions.size(); ++i)
    if (facts.moves(inst, first + positions[i])) rollback.set(passed[positions[i]], versions[i]);
}

/// The `if` moves to the reverse code, where each arm runs forward and then backward, and so stores nothing.
void Sweep::delayedBranch(Builder& builder, Inst& inst, const Values& roots) {
  Values seeds = adjoints.ofEach(inst.results);
  Values before = adjoints.eachOrZero(builder, roots);
  Values after[2];
  for (size_t arm : {0, 1}) {
    adjoints.setEach(roots, before);
    Block& body = inst.body(arm);
    primals.enterDirect(body, &inst, /*freesTape=*/false);
    Builder inner = primals.reverseBuilder();
    block(inner, body, body.outputs(), seeds);
    after[arm] = adjoints.ofEach(roots);
    primals.leave();
  }
  for (size_t i = 0; i < roots.size(); ++i)
    adjoints.set(roots[i], addYielded(function, inst, after[0][i], after[1][i]));
  primals.delay(inst);
}

void Sweep::loop(Builder& builder, Inst& inst) {
  const Inst* marker = checkpointOf(inst.body());
  Indices slots = activity.activeAmong(Loop(inst).carried);
  Values roots = adjoints.activeRoots(freeValues(inst.body()));
  loops.push_back(&inst);
  if (canDelay(inst) && isSumOfTerms(inst, activity)) {
    fusedLoop(builder, inst, slots, roots);
  } else if (marker) {
    checkpointedLoop(builder, inst, marker->as<op::Checkpoint>().slots);
  } else if (!rerunPasses(builder, inst, roots)) {
    separateLoop(builder, inst, slots, roots);
  }
  loops.pop_back();
}

void Sweep::separateLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots) {
  Values outputs = pick(inst.results, slots);
  Values seeds = adjoints.ofEach(outputs);
  std::erase(seeds, nullptr);
  Values initial = adjoints.eachOrZero(builder, joined(outputs, roots));
  Indices undoneSlots = undone.among(Loop(inst).carried);
  for (int slot : undoneSlots) initial.push_back(rollback.versionOf(inst.results[slot]));
  auto run = [&](Builder& inner) { return storedLoop(inner, inst, slots, roots, initial); };
  // An inner loop whose adjoints are often all zero, as after a `max`, is skipped when they are. A branch on a zero
  // would lose that zero's own derivative, but reverse code is never differentiated.
  bool skips = loops.size() > 1 && differentiator.options.optimize && undoneSlots.empty() &&
               std::ranges::all_of(outputs, [](Value* output) { return output->type.isFloat(); }) &&
               std::ranges::all_of(seeds, [&](Value* seed) { return adjoints.isOftenZero(seed); });
  Values results =
      skips ? builder.ifThenElse(isAnyNonzero(builder, seeds), run, [&](Builder&) { return initial; }) : run(builder);
  if (skips) {
    primals.note(Treatment::SkippedAtZero, inst);
    // Only one of all the candidates for a least or greatest value gets an adjoint.
    builder.block->insts.back()->setFlag(Rare, std::ranges::any_of(Loop(*loops[loops.size() - 2]).next, isChoice));
  }
  adjoints.setEach(roots, slice(results, slots.size()));
  for (size_t i = 0; i < slots.size(); ++i) adjoints.add(builder, Loop(inst).initial[slots[i]], results[i]);
  passVersions(inst, Loop(inst).initial, undoneSlots, ValueSpan(results).last(undoneSlots.size()));
}

/// The loop moves to the reverse code. There the adjoint of its sum is known, and is that of each term too. So each
/// pass runs forward and backward at once, and nothing is stored.
void Sweep::fusedLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots) {
  primals.note(Treatment::Fused, inst);
  Block& body = inst.body();
  Values seeds = adjoints.ofEach(pick(inst.results, slots));
  Values initial = pick(Loop(inst).initial, slots);
  Values next = pick(Loop(inst).next, slots);
  std::vector<Carried> sums;
  for (Value* before : adjoints.eachOrZero(builder, roots)) sums.push_back(addCarried(function, inst, before));
  primals.enterDirect(body, &inst, /*freesTape=*/true);
  for (size_t i = 0; i < roots.size(); ++i) adjoints.set(roots[i], sums[i].argument);
  Builder inner = primals.reverseBuilder();
  bool wasInFusedPass = std::exchange(isInFusedPass, true);
  block(inner, body, next, seeds);
  isInFusedPass = wasInFusedPass;
  for (size_t i = 0; i < roots.size(); ++i) setNext(inst, sums[i].position, adjoints.of(roots[i]));
  primals.leave();
  for (size_t i = 0; i < roots.size(); ++i) adjoints.set(roots[i], sums[i].result);
  primals.delay(inst);
  for (size_t i = 0; i < slots.size(); ++i)
    if (seeds[i]) adjoints.add(builder, initial[i], seeds[i]);
}

/// Emits the reverse loop, which carries the adjoints of the slots, those of the roots, and then the versions of the
/// undone arrays, from `initial`.
Values Sweep::storedLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots,
                         const Values& initial) {
  if (Loop loop(inst); loop.isCounted) {
    bool descends = !inst.has(Reversed) && (undone.inverts(inst) || !hasIndependentPasses(inst, activity, facts));
    Value* begin = primals.restore(loop.begin);
    Value* end = primals.restore(loop.end);
    return builder.forLoop(
        begin, end, initial,
        [&](Builder& inner, Value* index, const Values& carried) {
          primals.enterCounted(inst, *inner.block, index);
          return reversePass(inner, inst, slots, roots, carried);
        },
        descends ? Reversed : 0);
  }
  // The reverse of a `while` follows its list of records back from the last.
  Value* passes = primals.restore(countPasses(inst));
  Carried link = carryForward(inst, primals.before(inst).defaultOf(Type::tape()));
  Value* lastRecord = primals.restore(link.result);
  Values results = builder.forLoop(
      builder.integer(0), passes, joined(initial, {&lastRecord, 1}),
      [&](Builder& inner, Value*, const Values& carried) {
        Value* previous = primals.enterLinked(inst, link, *inner.block, carried.back());
        return joined(reversePass(inner, inst, slots, roots, slice(carried, 0, initial.size())), {&previous, 1});
      });
  results.pop_back();
  return results;
}

/// Reverses the body in the frame that was just entered, and leaves it.
Values Sweep::reversePass(Builder& builder, const Inst& inst, const Indices& slots, const Values& roots,
                          ValueSpan carried) {
  Loop loop(inst);
  adjoints.setEach(roots, carried.subspan(slots.size()));
  Indices undoneSlots = undone.among(loop.carried);
  passVersions(loop.body.terminator(), loop.next, undoneSlots, carried.last(undoneSlots.size()));
  block(builder, loop.body, pick(loop.next, slots), slice(carried, 0, slots.size()));
  Values next = joined(adjoints.eachOrZero(builder, pick(loop.carried, slots)), adjoints.ofEach(roots));
  for (int slot : undoneSlots) next.push_back(rollback.versionOf(loop.carried[slot]));
  primals.leave();
  return next;
}

/// Makes the forward loop carry one more value, which the reverse sweep can restore.
Carried Sweep::carryForward(Inst& loop, Value* initial) {
  Carried carried = addCarried(function, loop, initial);
  facts.setHome(carried.argument, loop.body());
  primals.adopt(carried.result);
  return carried;
}

/// Makes a forward `while` count its passes, and gives the count.
Value* Sweep::countPasses(Inst& loop) {
  Carried passes = carryForward(loop, primals.before(loop).integer(0));
  Builder builder = Builder(function, loop.body(), loop.location).beforeTerminatorOf(loop.body());
  setNext(loop, passes.position, builder.add(passes.argument, builder.integer(1)));
  return passes.result;
}

} // namespace talus::autodiff
