#include "passes/autodiff/reverse/Primals.h"

#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/autodiff/Slopes.h"
#include "passes/autodiff/reverse/LoopShapes.h"

#include <utility>

namespace talus::autodiff {
namespace {

bool isScalarArithmetic(const Inst& inst) {
  return (hasSlopes(inst) || inst.op == Op::Convert || inst.op == Op::Select) && inst.result()->type.isFloat();
}

/// Whether a loop's body has no branch, loop or call. It can then be vectorized, which works best if each stored value
/// has an allocation of its own, so that its copies lie side by side.
bool isStraightLine(const Block& body) {
  return std::ranges::none_of(body.insts, [](const Inst* inst) { return !inst->regions.empty() || isCall(inst->op); });
}

} // namespace

Primals::Frame& Primals::enter(Kind kind, Block& forward, Inst* owner, Block& reverse) {
  Builder builder(function, reverse, owner ? owner->location : function.location);
  builder.flags = InReverseMode;
  return frames.emplace_back(Frame{.kind = kind, .forward = &forward, .owner = owner, .reverse = builder});
}

void Primals::enterDirect(Block& forward, bool freesTape) {
  Frame& frame = enter(Kind::Direct, forward, nullptr, *function.createBlock());
  frame.freesTape = freesTape;
  frame.tapeUsesAtEntry = tapeUses;
  // A number that the block gives may be finished after the reverse code; anything else must be ready before it.
  for (Value* output : forward.outputs())
    if (!output->type.isFloat()) isNeededEarly[output] = true;
}

void Primals::enterSplit(Block& forward, Block& reverse) {
  Frame& frame = enter(Kind::Split, forward, nullptr, reverse);
  startRecord(frame, reverse.arguments.front(), frame.reverse.integer(0));
}

void Primals::enterArm(Inst& branch, size_t arm, Block& reverse) {
  enter(Kind::Arm, branch.body(arm), &branch, reverse);
}

void Primals::enterCounted(Inst& loop, Block& reverse, Value* index) {
  Frame& frame = enter(Kind::Counted, loop.body(), &loop, reverse);
  frame.index = frame.restored[Loop(loop).index] = index;
}

Value* Primals::enterLinked(Inst& loop, const Carried& link, Block& reverse, Value* record) {
  Frame& frame = enter(Kind::Linked, loop.body(), &loop, reverse);
  frame.link = link.position;
  startRecord(frame, record, frame.reverse.integer(0));
  return store(frames.size() - 1, link.argument);
}

void Primals::leave() {
  Frame& frame = frames.back();
  writeRecords(frame);
  rebuild(frame);
  frames.pop_back();
}

Builder Primals::side(Block*& block, Location location) {
  if (!block) block = function.createBlock();
  return {function, *block, location};
}

Value* Primals::adopt(Value* value) {
  facts.setHome(value, *frames.back().forward);
  return value;
}

size_t Primals::levelOf(const Value* value) const {
  for (size_t level = frames.size(); level-- > 0;)
    if (frames[level].forward == facts.homeOf(value)) return level;
  internalError("the reverse sweep asked for a value that is out of its scope");
}

Value* Primals::restore(Value* value) { return restoreAt(levelOf(value), value); }

Values Primals::restore(ValueSpan values) {
  Values restored;
  for (Value* value : values) restored.push_back(restore(value));
  return restored;
}

Value* Primals::restoreAt(size_t level, Value* value) {
  Frame& frame = frames[level];
  if (frame.kind == Kind::Direct) {
    isNeededEarly[value] = true;
    return value;
  }
  if (auto found = frame.restored.find(value); found != frame.restored.end()) return found->second;
  Value* restored = recompute(level, value);
  if (restored) {
    explanation.recomputes(*value, frame.reverse.location);
  } else {
    restored = store(level, value);
    // A value that only leaves an `if` for reverse code in the same block takes no storage.
    if (frame.kind != Kind::Arm || frames[level - 1].kind != Kind::Direct)
      explanation.stores(*value, frame.reverse.location);
  }
  restored->name = value->name;
  return frame.restored[value] = restored;
}

/// Emits the value's instruction again in the reverse code. Gives null if the policy is to store it.
Value* Primals::recompute(size_t level, Value* value) {
  Frame& frame = frames[level];
  if (!value->def) return frame.kind == Kind::Counted ? recomputeCounter(frame, value) : nullptr;
  auto isAtHand = [&](const Value* operand) {
    const Frame& home = frames[levelOf(operand)];
    return home.kind == Kind::Direct || home.restored.contains(operand);
  };
  if (!policy.recomputes(value, isAtHand)) return nullptr;
  const Inst& inst = *value->def;
  Values operands = restore(inst.operands);
  return Builder(function, *frame.reverse.block, inst.location).value(inst.withOperands(operands), value->type);
}

/// In pass i, a counter holds initial ± (i - begin)·step. Null if the value is no counter.
Value* Primals::recomputeCounter(Frame& frame, Value* carried) {
  std::optional<Counter> counter = counterOf(*frame.owner, carried, facts);
  if (!counter) return nullptr;
  Loop loop(*frame.owner);
  Value* passes = frame.reverse.subtract(frame.index, restore(loop.begin));
  Value* initial = restore(loop.initial[loop.positionOf(carried)]);
  return frame.reverse.binary(counter->op, initial, frame.reverse.multiply(passes, restore(counter->step)));
}

/// Adds the value to a record, and gives its load. An arm has no record: there the value becomes a result of the `if`,
/// which the frame around that stores in turn, unless it is direct.
Value* Primals::store(size_t level, Value* value) {
  Frame& frame = frames[level];
  if (frame.kind != Kind::Arm) {
    Record& record = frame.kind == Kind::Counted ? countedRecord(level) : frame.records.back();
    record.fields.push_back(value);
    return function.addResult(*record.load, value->type);
  }
  size_t arm = frame.forward == &frame.owner->body(0) ? 0 : 1;
  Value* result = carryOut(function, *frame.owner, arm, value);
  facts.setHome(result, *frames[level - 1].forward);
  return frames[level - 1].kind == Kind::Direct ? result : store(level - 1, result);
}

Primals::Record& Primals::startRecord(Frame& frame, Value* tape, Value* slot) {
  Inst* load = frame.reverse.create(op::TapeLoad{tape, slot, ++differentiator.layoutCount});
  return frame.records.emplace_back(Record{load});
}

/// The record for the next value that a `for` stores. A new one gets an allocation before the loop, whose address is
/// itself a value that the frame around the loop must restore.
Primals::Record& Primals::countedRecord(size_t level) {
  Frame& frame = frames[level];
  if (!frame.records.empty() && !isStraightLine(*frame.forward)) return frame.records.back();
  Frame& parent = frames[level - 1];
  Loop loop(*frame.owner);
  Builder forward = side(parent.before[frame.owner], frame.owner->location);
  Value* passes = forward.select(forward.compare(Op::Less, loop.begin, loop.end),
                                 forward.subtract(loop.end, loop.begin), forward.integer(0));
  Value* tape = forward.value(op::TapeAllocate{.count = passes}, Type::tape());
  facts.setHome(tape, *parent.forward);
  Value* restored = restoreAt(level - 1, tape);
  Record& record = startRecord(frame, restored, frame.reverse.subtract(frame.index, restore(loop.begin)));
  record.allocation = tape->def;
  return record;
}

/// Gives each record its `tape_store`, at the end of the forward block. All its fields must be known.
void Primals::writeRecords(Frame& frame) {
  for (Record& record : frame.records) {
    Builder end = atEnd();
    Value* tape = nullptr;
    if (record.fields.empty()) {
      tape = end.defaultOf(Type::tape());
      std::erase(frame.reverse.block->insts, record.load);
    } else {
      op::Layout layout = record.load->as<op::TapeLoad>().layout;
      Inst* allocation =
          record.allocation ? record.allocation : end.create(op::TapeAllocate{.count = end.integer(1)}, {Type::tape()});
      allocation->set(&op::TapeAllocate::layout, layout);
      allocation->set(&op::TapeAllocate::fields, typesOf(record.fields));
      tape = allocation->result();
      Value* slot =
          record.allocation ? end.subtract(Loop(*frame.owner).index, Loop(*frame.owner).begin) : end.integer(0);
      end.create(op::TapeStore{tape, slot, record.fields, layout});
      noteTapeUse();
    }
    if (frame.kind == Kind::Linked) setNext(*frame.owner, frame.link, tape);
    if (frame.kind == Kind::Split) frame.forward->outputs().push_back(tape);
  }
}

/// Writes the forward block anew, with all that the sweep has added to it or moved. Take a direct frame, with a loop
/// that stores, then a sum that was delayed to run forward and backward at once, and arithmetic on that sum:
///
///                                 %mark = tape_mark                  if the block frees its tape
///                                 %tape = tape_allocate %n           added `before` the first loop
///   %a = for … { … }              %a = for … { … tape_store … }      stays in its place
///   %s = for … { … %a … }    =>   %s, %da = for … { … %a … }         `delay` moved it to the reverse code
///                                 %dx = for [reversed] … { … }       more reverse code
///   %y = multiply %s, %two        %y = multiply %s, %two             waits, as it uses a delayed result
///                                 tape_release %mark
///   return %y, %dx                return %y, %dx
///
/// Only scalar arithmetic that the reverse code does not read can wait; `passOver` and `canDelay` see to that. In any
/// other kind of frame nothing is delayed and the reverse code is elsewhere, so this only puts in the additions.
void Primals::rebuild(Frame& frame) {
  std::vector<Inst*> original = std::exchange(frame.forward->insts, {});
  Inst* terminator = original.back();
  original.pop_back();
  Builder builder(function, *frame.forward, frame.reverse.location);
  auto insertAdditions = [&](const std::unordered_map<const Inst*, Block*>& additions, const Inst* inst) {
    if (auto found = additions.find(inst); found != additions.end()) builder.insert(found->second->insts);
  };
  auto isDelayed = [&](const Value* value) { return frame.delayed.contains(value->def); };

  bool frees = frame.freesTape && tapeUses != frame.tapeUsesAtEntry;
  Value* mark = frees ? builder.value(op::TapeMark{}, Type::tape()) : nullptr;
  std::vector<Inst*> waiting;
  insertAdditions(frame.after, nullptr);
  for (Inst* inst : original) {
    insertAdditions(frame.before, inst);
    if (frame.delayed.contains(inst)) continue;
    if (std::ranges::any_of(inst->operands, isDelayed)) {
      frame.delayed.insert(inst);
      waiting.push_back(inst);
    } else {
      builder.insert(*inst);
    }
    insertAdditions(frame.after, inst);
  }
  insertAdditions(frame.before, terminator);
  if (frame.kind == Kind::Direct) builder.insert(frame.reverse.block->insts);
  builder.insert(waiting);
  if (frees) {
    builder.create(op::TapeRelease{mark});
    tapeUses = frame.tapeUsesAtEntry;
  }
  builder.insert(*terminator);
}

Value* Primals::zeroLike(Builder& builder, Value* value) {
  if (value->type.isFloat()) return builder.real(value->type, 0);
  if (!value->type.holdsFloats()) return value->type.isTrivial() ? restore(value) : builder.defaultOf(value->type);
  if (!isFlatArray(value->type) && policy.isAvailable(value))
    return differentiator.tangents.zeroLike(builder, restore(value));
  isNeededEarly[value] = true;
  return saveShape(builder, side(frames[levelOf(value)].after[value->def], builder.location), value);
}

Value* Primals::zeroLikeBefore(Builder& builder, const Inst& inst, Value* value) {
  return value->type.isArray() && value->type.holdsFloats() ? saveShape(builder, before(inst), adopt(value))
                                                            : zeroLike(builder, adopt(value));
}

/// Gives a zero of the array's shape in the reverse code. The array may be gone by then, so `forward` reads the shape
/// while it is there: the count of a flat array, and for a nested one a whole zero.
Value* Primals::saveShape(Builder& builder, Builder forward, Value* value) {
  bool isFlat = isFlatArray(value->type);
  Value* shape = isFlat ? forward.count(value) : differentiator.tangents.zeroLike(forward, value);
  facts.setHome(shape, *facts.homeOf(value));
  return isFlat ? TangentOps::zeros(builder, value->type, restore(shape)) : restore(shape);
}

/// A delayed instruction runs after all the forward code of its block. So neither it nor the code that it passes may
/// have an effect, and no array that it reads may change meanwhile.
bool Primals::canDelay(const Inst& inst) {
  const Frame& frame = frames.back();
  if (frame.kind != Kind::Direct || frame.hasLaterWrites || !differentiator.options.optimize) return false;
  if (std::ranges::any_of(inst.results, [&](Value* result) { return isNeededEarly[result]; })) return false;
  Values inputs = freeValues(inst);
  return std::ranges::all_of(inputs, [&](Value* input) { return !input->type.isArray() || facts.isStable(input); }) &&
         !differentiator.effects.mayWrite(inst);
}

void Primals::delay(Inst& inst) {
  frames.back().delayed.insert(&inst);
  frames.back().reverse.block->insts.push_back(&inst);
}

void Primals::passOver(const Inst& inst, bool writes) {
  Frame& frame = frames.back();
  if (frame.kind != Kind::Direct) return;
  frame.hasLaterWrites |= writes;
  // Arithmetic whose result nothing needs early can wait too, so it does not hold back its floating-point operands.
  if (isScalarArithmetic(inst) && !isNeededEarly[inst.result()]) {
    for (Value* operand : inst.operands) isNeededEarly[operand] |= !operand->type.isFloat();
    return;
  }
  for (Value* input : inst.regions.empty() ? inst.operands : freeValues(inst)) isNeededEarly[input] = true;
}

} // namespace talus::autodiff
