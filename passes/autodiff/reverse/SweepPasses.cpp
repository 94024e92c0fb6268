// The reverse of a loop whose passes do not need each other, and would store much: a force for each particle, a price
// for each path. The forward sweep runs it as it is. The reverse sweep runs each pass again, and at once backward:
//
//   for i in x.indices { y[i] = f(x, i) }      =>      for i in x.indices { y[i] = f(x, i) }
//                                                      …
//                                                      for i in x.indices { f(x, i), and then its reverse from ȳ[i] }
//
// What a pass stores then stays in the cache, and in lanes it is a vector wide. In the second run, the values that the
// loop carries are not the true ones. So only what would not need them can be done in this way.
#include "ir/Cloner.h"
#include "passes/analysis/CarriedArrays.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/LoopShapes.h"
#include "passes/autodiff/reverse/Sweep.h"
#include "passes/opt/Loops.h"

#include <unordered_set>
#include <utility>

namespace talus::autodiff {
namespace {

/// Calls and products have their own ways of storing, and seldom run in lanes.
bool isPlain(const Inst& loop) {
  bool isPlain = true;
  walk(loop.body(), [&](const Inst& inst) {
    isPlain &= !isCall(inst.op) && inst.op != Op::MatrixProduct && inst.op != Op::WithRule && inst.op != Op::Checkpoint;
  });
  return isPlain;
}

/// Whether the instruction's slopes depend on values that change.
bool isNonlinear(const Inst& inst, const Activity& activity) {
  if (inst.op == Op::Multiply) return activity.activeAmong(inst.operands).size() == 2;
  return inst.op == Op::Math || inst.op == Op::Select ||
         (inst.op == Op::Divide && activity.isActive(inst.as<op::Divide>().right));
}

/// Whether a pass would store so much that it is quicker to run it again: for the arms of a branch, for each pass of an
/// inner loop, or for many slopes that are cheap to compute.
bool storesMuch(const Block& block, const Activity& activity, int leastSlopes = 4) {
  int slopes = 0;
  for (const Inst* inst : block.insts) {
    if (!activity.isActive(*inst)) continue;
    if (inst->op == Op::If || inst->op == Op::While || (inst->op == Op::For && storesMuch(inst->body(), activity, 1)))
      return true;
    // In an inner loop, a product of two elements takes no storage, and one with a carried value does.
    bool isStored =
        leastSlopes > 1 || inst->op != Op::Multiply ||
        std::ranges::any_of(inst->operands, [](const Value* operand) { return !operand->definedBy(Op::Extract); });
    if (isNonlinear(*inst, activity) && isStored) slopes += isSlowMath(*inst) && leastSlopes > 1 ? -1 : 1;
  }
  return slopes >= leastSlopes;
}

/// All that is computed from the carried values. Nothing if the reverse of some of it would need its value, or if it
/// decides anything.
std::optional<Values> followCarried(const Inst& inst, const Activity& activity) {
  Uses uses(inst.body());
  Values found;
  for (const Value* result : inst.results) {
    bool isArray = result->type.isArray() && result->type.element().isTrivial();
    if (!activity.isActive(Loop(inst).carried[result->index])) return std::nullopt;
    if (!result->type.isFloat() && !(isArray && followCarriedArray(inst, result->index, uses))) return std::nullopt;
  }
  std::unordered_set<const Value*> seen;
  Values factors;
  for (Values pending = toValues(Loop(inst).carried); !pending.empty();) {
    Value* value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    if (!value->type.holdsFloats()) return std::nullopt;
    found.push_back(value);
    for (const UseSite& use : uses.of(value)) {
      const Inst& user = *use.user;
      if (user.op == Op::Yield || isLoop(user)) {
        if (const Inst* owner = isLoop(user) ? &user : use.owner) append(pending, passedTo(use, *owner));
        continue;
      }
      if (user.op == Op::ArrayCount) continue;
      bool scales = user.op == Op::Multiply || (user.op == Op::Divide && use.operand == 0);
      bool onlyMoves = user.op == Op::Add || user.op == Op::Subtract || user.op == Op::Negate ||
                       user.op == Op::Select || user.op == Op::Aggregate || user.op == Op::Extract ||
                       user.op == Op::Update;
      if (!scales && !onlyMoves) return std::nullopt;
      if (scales) factors.push_back(user.operands[1 - use.operand]);
      pending.push_back(user.result());
    }
  }
  auto isConstant = [&](const Value* factor) { return !seen.contains(factor) && !activity.isActive(factor); };
  return std::ranges::all_of(factors, isConstant) ? std::optional(found) : std::nullopt;
}

/// Whether each pass changes only the elements at its own index, so that their order does not matter.
bool keepsToItsIndex(const Inst& inst, const Values& carried, const Activity& activity) {
  bool keeps = true;
  walk(inst.body(), [&](const Inst& inner) {
    if (isAccess(inner) && std::ranges::count(carried, Access(inner).base) != 0)
      keeps &= Access(inner).subscripts.front() == Loop(inst).index;
  });
  Indices sums = positionsWhere(inst.results.size(), [&](size_t i) { return inst.results[i]->type.isFloat(); });
  return keeps && (sums.empty() || isSumOfTerms(inst, activity));
}

} // namespace

bool Sweep::rerunPasses(Builder& builder, Inst& inst, const Values& roots) {
  // Inside a pass that runs forward and backward at once, what is stored is in the cache already.
  if (!differentiator.options.optimize || inst.op != Op::For || inst.has(Reversed) || isInFusedPass) return false;
  if (!isPlain(inst) || !storesMuch(inst.body(), activity) || undone.areChangedBy(inst) ||
      differentiator.effects.mayWrite(inst))
    return false;
  Values inputs = freeValues(inst.body());
  Values copied;
  for (Value* input : inputs) {
    if (input->type.isTrivial() || (input->type.isArray() && policy.isAvailable(input) && !undone.contains(input)))
      continue;
    // A loop over all of an array pays for a copy of it.
    if (!input->type.isArray() || !input->type.element().isTrivial() || facts.isView(input) || undone.contains(input))
      return false;
    if (!counts) counts.emplace(function);
    if (!coversArray(inst, input, *counts)) return false;
    copied.push_back(input);
  }
  std::optional<Values> discarded = followCarried(inst, activity);
  if (!discarded) return false;
  primals.note(Treatment::PassesRunAgain, inst);

  Loop loop(inst);
  Values operands{primals.restore(loop.begin), primals.restore(loop.end)};
  for (Value* initial : loop.initial) {
    Value* count =
        initial->type.isArray() ? primals.restore(primals.adopt(primals.before(inst).count(initial))) : nullptr;
    operands.push_back(count ? builder.allocate(initial->type, count) : builder.defaultOf(initial->type));
  }
  Values restored = primals.restore(inputs);
  Values seeds = adjoints.eachOrZero(builder, joined(inst.results, roots));

  // The analyses know the body as it is, so that goes to the reverse code, and a copy stays.
  Inst& again = *function.createInst(inst.withOperands(operands), typesOf(inst.results));
  again.location = inst.location;
  again.setFlag(Reversed, !keepsToItsIndex(inst, *discarded, activity));
  again.regions =
      std::exchange(inst.regions, {Cloner().cloneRegion(Builder(function, inst.body()), inst.regions.front())});
  Values results = reverseAgain(again, roots, seeds, copied, *discarded);
  Cloner substitute;
  substitute.map(inputs, restored);
  walk(again.body(), [&](Inst& inner) { inner.operands = substitute.mapped(inner.operands); });
  builder.insert(again);

  size_t count = inst.results.size();
  adjoints.setEach(roots, slice(results, count));
  for (size_t i = 0; i < count; ++i) adjoints.add(builder, Loop(inst).initial[i], results[i]);
  return true;
}

/// Makes the loop also carry the adjoints of its own values and of the roots, and gives those.
Values Sweep::reverseAgain(Inst& again, const Values& roots, const Values& seeds, const Values& copied,
                           const Values& discarded) {
  Values carried = toValues(Loop(again).carried);
  Values next = toValues(Loop(again).next);
  primals.enterDirect(again.body(), &again, /*freesTape=*/true, discarded);
  Values arguments;
  Values results;
  for (Value* seed : seeds) {
    Carried adjoint = addCarried(function, again, seed);
    arguments.push_back(adjoint.argument);
    results.push_back(adjoint.result);
  }
  adjoints.setEach(roots, slice(arguments, carried.size()));
  Builder inner = primals.reverseBuilder();
  for (const Value* array : copied) facts.setMoved(array, false);
  isInFusedPass = true;
  block(inner, again.body(), next, slice(arguments, 0, carried.size()));
  isInFusedPass = false;
  for (const Value* array : copied) facts.setMoved(array, true);
  Values earlier = joined(adjoints.eachOrZero(inner, carried), adjoints.ofEach(roots));
  for (size_t i = 0; i < earlier.size(); ++i) setNext(again, results[i]->index, earlier[i]);
  primals.leave();
  return results;
}

} // namespace talus::autodiff
