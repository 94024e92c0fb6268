// The reverse of branches and loops. The adjoints of the values that they read from outside pass through them.
#include "ir/Views.h"
#include "passes/autodiff/Outline.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/Sweep.h"

namespace talus::autodiff {
namespace {

Value* isAnyNonzero(Builder& builder, const Values& numbers) {
  Value* found = builder.boolean(false);
  for (Value* number : numbers)
    found = builder.binary(Op::Or, found, builder.compare(Op::NotEqual, number, builder.real(number->type, 0)));
  return builder.unary(Op::LaneAny, found);
}

} // namespace

void Sweep::branch(Builder& builder, Inst& inst) {
  Values roots = adjoints.activeRoots(freeValues(inst));
  if (primals.canDelay(inst)) return delayedBranch(builder, inst, roots);
  Value* condition = primals.restore(inst.operands[0]);
  Values seeds = adjoints.ofEach(inst.results);
  Values before = adjoints.ofEach(roots);
  Values after[2];
  Block* arms[2] = {function.createBlock(), function.createBlock()};
  for (size_t arm : {0, 1}) {
    adjoints.setEach(roots, before);
    primals.enterArm(inst, arm, *arms[arm]);
    Builder inner = primals.reverseBuilder();
    block(inner, inst.body(arm), slice(inst.body(arm).terminator().operands, 0, seeds.size()), seeds);
    primals.leave();
    after[arm] = adjoints.ofEach(roots);
  }
  Indices changed =
      positionsWhere(roots.size(), [&](size_t i) { return after[0][i] != before[i] || after[1][i] != before[i]; });
  for (size_t arm : {0, 1}) {
    Builder inner = builder.in(*arms[arm]);
    Values outputs;
    for (int i : changed) outputs.push_back(after[arm][i] ? after[arm][i] : primals.zeroLike(inner, roots[i]));
    inner.yield(outputs);
  }
  Inst* reversed = builder.create(Op::If, {condition}, typesOf(arms[0]->terminator().operands));
  reversed->regions = {{arms[0]}, {arms[1]}};
  adjoints.setEach(roots, before);
  adjoints.setEach(pick(roots, changed), reversed->results);
  for (int i : changed)
    if (!after[0][i] || !after[1][i]) adjoints.markOftenZero(adjoints.of(roots[i]));
}

/// Each arm runs forward and then backward, so nothing passes from one `if` to another.
void Sweep::delayedBranch(Builder& builder, Inst& inst, const Values& roots) {
  Values seeds = adjoints.ofEach(inst.results);
  Values before = adjoints.eachOrZero(builder, roots);
  for (size_t arm : {0, 1}) {
    adjoints.setEach(roots, before);
    Block& body = inst.body(arm);
    primals.enterDirect(body, false);
    Builder inner = primals.reverseBuilder();
    block(inner, body, body.terminator().operands, seeds);
    append(body.terminator().operands, adjoints.ofEach(roots));
    primals.leave();
  }
  for (Value* root : roots) adjoints.set(root, function.addResult(inst, root->type));
  primals.delay(inst);
}

void Sweep::loop(Builder& builder, Inst& inst) {
  const Inst* marker = checkpointOf(inst.body());
  Indices slots = activity.activeAmong(Loop(inst).carried);
  Values roots = adjoints.activeRoots(freeValues(inst.body()));
  ++loopDepth;
  if (primals.canDelay(inst) && isSumOfTerms(inst, activity)) {
    fusedLoop(builder, inst, slots, roots);
  } else if (marker) {
    checkpointedLoop(builder, inst, marker->operands[0]);
  } else {
    separateLoop(builder, inst, slots, roots);
  }
  --loopDepth;
}

void Sweep::separateLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots) {
  Values outputs = pick(inst.results, slots);
  Values seeds = adjoints.ofEach(outputs);
  std::erase(seeds, nullptr);
  Values initial = adjoints.eachOrZero(builder, joined(outputs, roots));
  auto run = [&](Builder& inner) { return storedLoop(inner, inst, slots, roots, initial); };
  bool skips = loopDepth > 1 && differentiator.options.optimize &&
               std::ranges::all_of(outputs, [](Value* output) { return output->type.isFloat(); }) &&
               std::ranges::all_of(seeds, [&](Value* seed) { return adjoints.isOftenZero(seed); });
  // Zero adjoints add nothing, and no derivative is ever taken of this test.
  Values results =
      skips ? builder.ifThenElse(isAnyNonzero(builder, seeds), run, [&](Builder&) { return initial; }) : run(builder);
  if (skips) explanation.remark(inst.location, "skips the reverse of this loop where its adjoint is zero");
  adjoints.setEach(roots, slice(results, slots.size()));
  for (size_t i = 0; i < slots.size(); ++i) adjoints.add(builder, Loop(inst).initial[slots[i]], results[i]);
}

/// Each term runs forward and backward at once, since the adjoint of the sum is known already.
void Sweep::fusedLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots) {
  explanation.remark(inst.location,
                     "runs each pass of this loop forward and backward at once, keeping nothing between passes");
  Block& body = inst.body();
  Values seeds = adjoints.ofEach(pick(inst.results, slots));
  Values initial = pick(Loop(inst).initial, slots);
  Values next = pick(Loop(inst).next, slots);
  append(inst.operands, adjoints.eachOrZero(builder, roots));
  primals.enterDirect(body, true);
  for (Value* root : roots) adjoints.set(root, function.addArgument(body, root->type));
  Builder inner = primals.reverseBuilder();
  block(inner, body, next, seeds);
  append(body.terminator().operands, adjoints.ofEach(roots));
  primals.leave();
  for (Value* root : roots) adjoints.set(root, function.addResult(inst, root->type));
  primals.delay(inst);
  for (size_t i = 0; i < slots.size(); ++i)
    if (seeds[i]) adjoints.add(builder, initial[i], seeds[i]);
}

Values Sweep::storedLoop(Builder& builder, Inst& inst, const Indices& slots, const Values& roots,
                         const Values& initial) {
  if (Loop loop(inst); loop.isCounted) {
    bool descends = !inst.has(Reversed) && !hasIndependentPasses(inst, activity, facts);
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
  Value* passes = primals.restore(countPasses(inst));
  Value* lastRecord = primals.restore(addCarried(inst, primals.before(inst).defaultOf(Type::tape())));
  Values results = builder.forLoop(
      builder.integer(0), passes, joined(initial, {&lastRecord, 1}),
      [&](Builder& inner, Value*, const Values& carried) {
        Value* previous = primals.enterLinked(inst, *inner.block, carried.back());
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
  block(builder, loop.body, pick(loop.next, slots), slice(carried, 0, slots.size()));
  Values next = adjoints.eachOrZero(builder, pick(loop.carried, slots));
  primals.leave();
  return joined(next, adjoints.ofEach(roots));
}

/// Makes the forward loop carry one more value, unchanged so far, and gives its result.
Value* Sweep::addCarried(Inst& loop, Value* initial) {
  loop.operands.push_back(initial);
  loop.body().terminator().operands.push_back(function.addArgument(loop.body(), initial->type));
  facts.setHome(loop.body().arguments.back(), loop.body());
  return primals.adopt(function.addResult(loop, initial->type));
}

Value* Sweep::countPasses(Inst& loop) {
  Value* passes = addCarried(loop, primals.before(loop).integer(0));
  Block& body = loop.body();
  Inst* yield = body.insts.back();
  body.insts.pop_back();
  Builder builder(function, body, loop.location);
  yield->operands.back() = builder.add(body.arguments.back(), builder.integer(1));
  body.insts.push_back(yield);
  return passes;
}

} // namespace talus::autodiff
