#include "passes/autodiff/reverse/Primals.h"

#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/autodiff/Shapes.h"
#include "passes/autodiff/Slopes.h"
#include "passes/autodiff/reverse/LoopShapes.h"

#include <utility>

namespace talus::autodiff {
namespace {

bool isScalarArithmetic(const Inst& inst) {
  return (hasSlopes(inst) || inst.op == Op::Convert || inst.op == Op::Select) && inst.result()->type.isFloat();
}

} // namespace

Scope& Primals::enter(Travel travel, Block& forward, Inst* owner, Block& reverse) {
  Scope& scope = plan.scopes.emplace_back(Scope{travel, &forward, &reverse, owner});
  if (!frames.empty()) {
    frames.back().scope->children.push_back(&scope);
    scope.position = frames.back().scope->reverse->insts.size();
  }
  reenter(scope);
  return scope;
}

void Primals::enterDirect(Block& forward, Inst* owner, bool freesTape, ValueSpan discarded) {
  for (const Value* value : discarded) isDiscarded[value] = true;
  enter(Travel::Direct, forward, owner, *function.createBlock()).freesTape = freesTape;
  // A number that the block gives may be finished after the reverse code; anything else must be ready before it.
  for (Value* output : forward.outputs())
    if (!output->type.isFloat() && !isDiscarded[output]) isNeededEarly[output] = true;
}

void Primals::enterSplit(Block& forward, Block& reverse) {
  enter(Travel::Split, forward, nullptr, reverse).record = reverse.arguments.front();
}

Scope& Primals::enterArm(Inst& branch, size_t arm, Block& reverse) {
  return enter(Travel::Arm, branch.body(arm), &branch, reverse);
}

void Primals::enterCounted(Inst& loop, Block& reverse, Value* index) {
  Value* begin = restore(Loop(loop).begin);
  Scope& scope = enter(Travel::Counted, loop.body(), &loop, reverse);
  scope.begin = begin;
  scope.index = frames.back().restored[Loop(loop).index] = index;
}

Value* Primals::enterLinked(Inst& loop, const Carried& link, Block& reverse, Value* record) {
  Scope& scope = enter(Travel::Linked, loop.body(), &loop, reverse);
  scope.link = link.position;
  scope.record = record;
  return storeHere(link.argument);
}

Builder Primals::reverseBuilder() const {
  const Scope& scope = *frames.back().scope;
  Builder builder(function, *scope.reverse, scope.owner ? scope.owner->location : function.location);
  builder.flags = InReverseMode;
  return builder;
}

Builder Primals::side(Block*& block, Location location) {
  if (!block) block = function.createBlock();
  return {function, *block, location};
}

Value* Primals::adopt(Value* value) {
  facts.setHome(value, *frames.back().scope->forward);
  return value;
}

void Primals::provide(Value* value, Value* restored) {
  frames.back().scope->needs.push_back({Way::AtHand, value, restored});
  frames.back().restored[value] = restored;
}

size_t Primals::levelOf(const Value* value) const {
  for (size_t level = frames.size(); level-- > 0;)
    if (frames[level].scope->forward == facts.homeOf(value)) return level;
  internalError("the reverse sweep asked for a value that is out of its scope");
}

Value* Primals::restore(Value* value) {
  Frame& frame = frames[levelOf(value)];
  if (auto found = frame.restored.find(value); found != frame.restored.end()) return found->second;
  Value* restored = frame.isDirect() ? nullptr : recompute(frame, value);
  if (!restored) restored = store(frame, value);
  return frame.restored[value] = restored;
}

Values Primals::restore(ValueSpan values) {
  Values restored;
  for (Value* value : values) restored.push_back(restore(value));
  return restored;
}

Value* Primals::addNeed(Frame& frame, Way way, Value* value, Values inputs) {
  Value* standIn = function.addArgument(standIns, value->type);
  standIn->name = value->name;
  frame.scope->needs.push_back({way, value, standIn, frame.scope->reverse->insts.size(), std::move(inputs)});
  return standIn;
}

/// Null if the policy is to store it.
Value* Primals::recompute(Frame& frame, Value* value) {
  if (!value->def) return frame.scope->travel == Travel::Counted ? recomputeCounter(frame, value) : nullptr;
  // These get no stand-in, since slopes and zeros are simplified by what they are.
  if (value->definedBy(Op::Constant) || value->definedBy(Op::Default))
    return Builder(function, *frame.scope->reverse, value->def->location).value(*value->def, value->type);
  auto isAtHand = [&](const Value* operand) {
    const Frame& home = frames[levelOf(operand)];
    return home.isDirect() || home.restored.contains(operand);
  };
  if (!policy.recomputes(value, isAtHand)) return nullptr;
  return addNeed(frame, Way::Recomputed, value, restore(freeValues(*value->def)));
}

/// Null if the value is no counter.
Value* Primals::recomputeCounter(Frame& frame, Value* carried) {
  std::optional<Counter> counter = counterOf(*frame.scope->owner, carried, facts);
  if (!counter) return nullptr;
  Loop loop(*frame.scope->owner);
  Values inputs = restore(Values{loop.initial[loop.positionOf(carried)], counter->step});
  Value* standIn = addNeed(frame, Way::Counted, carried, std::move(inputs));
  frame.scope->needs.back().counting = counter->op;
  return standIn;
}

Value* Primals::store(Frame& frame, Value* value) {
  if (!frame.isDirect()) return addNeed(frame, Way::Stored, value);
  isNeededEarly[value] = true;
  frame.scope->needs.push_back({Way::AtHand, value, value});
  return value;
}

Value* Primals::countOf(Builder& builder, Value* array) {
  isNeededEarly[array] = true;
  Scope& scope = *frames[levelOf(array)].scope;
  Value* count = side(scope.after[array->def], builder.location).count(array);
  facts.setHome(count, *scope.forward);
  return restore(count);
}

Value* Primals::zeroLike(Builder& builder, Value* value) {
  if (value->type.isFloat()) return builder.real(value->type, 0);
  if (!value->type.holdsFloats())
    return value->type.isTrivial() || mayBeShape(value->type) ? restore(value) : builder.defaultOf(value->type);
  if (isFlatArray(value->type)) return TangentOps::zeros(builder, value->type, countOf(builder, value));
  if (policy.isAvailable(value)) return differentiator.tangents.zeroLike(builder, restore(value));
  isNeededEarly[value] = true;
  // The shape of a nested array costs its size. So if only one arm needs it, no other path may pay for it.
  size_t home = levelOf(value);
  size_t level = home;
  while (level + 1 < frames.size() && frames[level + 1].scope->travel == Travel::Arm) ++level;
  Scope& scope = *frames[level].scope;
  return saveShape(builder, side(scope.after[level == home ? value->def : nullptr], builder.location), scope, value);
}

Value* Primals::zeroLikeBefore(Builder& builder, const Inst& inst, Value* value) {
  adopt(value);
  if (!value->type.isArray() || !value->type.holdsFloats()) return zeroLike(builder, value);
  return saveShape(builder, before(inst), *frames.back().scope, value);
}

/// Gives a zero of the array's shape in the reverse code. The array may be gone by then, so `forward`, which is in
/// `scope`, reads the shape while it is there: the count of a flat array, and for a nested one a whole zero.
Value* Primals::saveShape(Builder& builder, Builder forward, const Scope& scope, Value* value) {
  bool isFlat = isFlatArray(value->type);
  Value* shape = isFlat ? forward.count(value) : differentiator.tangents.zeroLike(forward, value);
  facts.setHome(shape, *scope.forward);
  return isFlat ? TangentOps::zeros(builder, value->type, restore(shape)) : restore(shape);
}

/// A delayed instruction runs after all the forward code of its block. So neither it nor the code that it passes may
/// have an effect, and no array that it reads may change meanwhile.
bool Primals::canDelay(const Inst& inst) {
  const Frame& frame = frames.back();
  if (!frame.isDirect() || frame.hasLaterWrites || !differentiator.options.optimize) return false;
  if (std::ranges::any_of(inst.results, [&](Value* result) { return isNeededEarly[result]; })) return false;
  Values inputs = freeValues(inst);
  return std::ranges::all_of(inputs, [&](Value* input) { return !input->type.isArray() || facts.isStable(input); }) &&
         !differentiator.effects.mayWrite(inst);
}

void Primals::delay(Inst& inst) {
  frames.back().scope->delayed.insert(&inst);
  frames.back().scope->reverse->insts.push_back(&inst);
}

void Primals::passOver(const Inst& inst, bool writes) {
  Frame& frame = frames.back();
  if (!frame.isDirect()) return;
  frame.hasLaterWrites |= writes;
  // Arithmetic whose result nothing needs early can wait too, so it does not hold back its floating-point operands.
  bool canWait =
      isScalarArithmetic(inst) || (inst.regions.empty() && inst.results.size() == 1 && isDiscarded[inst.result()]);
  if (canWait && !isNeededEarly[inst.result()]) {
    for (Value* operand : inst.operands)
      isNeededEarly[operand] |= !operand->type.holdsFloats() || (operand->type.isArray() && !isDiscarded[operand]);
    return;
  }
  for (Value* input : inst.regions.empty() ? inst.operands : freeValues(inst)) isNeededEarly[input] = true;
}

} // namespace talus::autodiff
