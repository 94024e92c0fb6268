#include "passes/autodiff/reverse/Primals.h"

#include "ir/Views.h"
#include "passes/autodiff/Outline.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Slopes.h"

namespace talus::autodiff {
namespace {

bool isScalarArithmetic(const Inst& inst) {
  return (hasSlopes(inst) || inst.op == Op::Convert || inst.op == Op::Select) && inst.result()->type.isFloat();
}

/// Such a loop can be vectorized, and then wants an array for each value rather than one of records.
bool isInnermost(const Block& body) {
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
  for (Value* output : forward.terminator().operands)
    if (!output->type.isFloat()) isNeededEarly[output] = true;
}

void Primals::enterSplit(Block& forward, Block& reverse) {
  Frame& frame = enter(Kind::Split, forward, nullptr, reverse);
  startRecord(frame, reverse.arguments[0], frame.reverse.integer(0));
}

void Primals::enterArm(Inst& branch, size_t arm, Block& reverse) {
  enter(Kind::Arm, branch.body(arm), &branch, reverse);
}

void Primals::enterCounted(Inst& loop, Block& reverse, Value* index) {
  Frame& frame = enter(Kind::Counted, loop.body(), &loop, reverse);
  frame.index = frame.restored[Loop(loop).index] = index;
}

Value* Primals::enterLinked(Inst& loop, Block& reverse, Value* record) {
  Frame& frame = enter(Kind::Linked, loop.body(), &loop, reverse);
  startRecord(frame, record, frame.reverse.integer(0));
  return store(frames.size() - 1, loop.body().arguments.back());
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
    // An arm's value is stored, if at all, as a result of its `if`.
    if (frame.kind != Kind::Arm || frames[level - 1].kind != Kind::Direct)
      explanation.stores(*value, frame.reverse.location);
  }
  restored->name = value->name;
  return frame.restored[value] = restored;
}

Value* Primals::recompute(size_t level, Value* value) {
  Frame& frame = frames[level];
  if (Value* step = !value->def && frame.kind == Kind::Counted ? inductionStep(*frame.owner, value, facts) : nullptr) {
    Loop loop(*frame.owner);
    Value* passes = frame.reverse.subtract(frame.index, restore(loop.begin));
    return frame.reverse.add(restore(loop.initial[value->index - 1]), frame.reverse.multiply(passes, restore(step)));
  }
  auto isAtHand = [&](const Value* operand) {
    const Frame& home = frames[levelOf(operand)];
    return home.kind == Kind::Direct || home.restored.contains(operand);
  };
  if (!policy.recomputes(value, isAtHand)) return nullptr;
  const Inst& inst = *value->def;
  Values operands = restore(inst.operands);
  return Builder(function, *frame.reverse.block, inst.location).value(inst.op, operands, value->type, inst.attributes);
}

Value* Primals::store(size_t level, Value* value) {
  Frame& frame = frames[level];
  if (frame.kind != Kind::Arm) {
    Record& record = frame.kind == Kind::Counted ? countedRecord(level) : frame.records.back();
    record.fields.push_back(value);
    return function.addResult(*record.load, value->type);
  }
  for (size_t arm : {0, 1}) {
    Block& body = frame.owner->body(arm);
    Inst* yield = body.insts.back();
    body.insts.pop_back();
    yield->operands.push_back(&body == frame.forward ? value : Builder(function, body).defaultOf(value->type));
    body.insts.push_back(yield);
  }
  Value* result = function.addResult(*frame.owner, value->type);
  facts.setHome(result, *frames[level - 1].forward);
  return frames[level - 1].kind == Kind::Direct ? result : store(level - 1, result);
}

Primals::Record& Primals::startRecord(Frame& frame, Value* tape, Value* slot) {
  Inst* load = frame.reverse.create(Op::TapeLoad, {tape, slot}, {}, {.integer = ++differentiator.layoutCount});
  return frame.records.emplace_back(Record{load});
}

Primals::Record& Primals::countedRecord(size_t level) {
  Frame& frame = frames[level];
  if (!frame.records.empty() && !isInnermost(*frame.forward)) return frame.records.back();
  Frame& parent = frames[level - 1];
  Loop loop(*frame.owner);
  Builder forward = side(parent.before[frame.owner], frame.owner->location);
  Value* passes = forward.select(forward.compare(Op::Less, loop.begin, loop.end),
                                 forward.subtract(loop.end, loop.begin), forward.integer(0));
  Value* tape = forward.value(Op::TapeAllocate, {passes}, Type::tape());
  facts.setHome(tape, *parent.forward);
  Value* restored = restoreAt(level - 1, tape);
  Record& record = startRecord(frame, restored, frame.reverse.subtract(frame.index, restore(loop.begin)));
  record.allocation = tape->def;
  return record;
}

void Primals::writeRecords(Frame& frame) {
  Inst& terminator = frame.forward->terminator();
  for (Record& record : frame.records) {
    Builder end = atEnd();
    Attributes layout{.integer = record.load->attributes.integer};
    Value* tape = nullptr;
    if (record.fields.empty()) {
      tape = end.defaultOf(Type::tape());
      std::erase(frame.reverse.block->insts, record.load);
    } else {
      Inst* allocation =
          record.allocation ? record.allocation : end.create(Op::TapeAllocate, {end.integer(1)}, {Type::tape()});
      allocation->attributes = {.integer = layout.integer, .types = typesOf(record.fields)};
      tape = allocation->result();
      Value* slot =
          record.allocation ? end.subtract(Loop(*frame.owner).index, Loop(*frame.owner).begin) : end.integer(0);
      end.create(Op::TapeStore, joined(Values{tape, slot}, record.fields), {}, layout);
      noteTapeUse();
    }
    if (frame.kind == Kind::Linked) terminator.operands.back() = tape;
    if (frame.kind == Kind::Split) terminator.operands.insert(terminator.operands.end() - 1, tape);
  }
}

void Primals::rebuild(Frame& frame) {
  std::vector<Inst*> original = std::move(frame.forward->insts);
  std::vector<Inst*>& insts = frame.forward->insts = {};
  auto splice = [&](const std::unordered_map<const Inst*, Block*>& sides, const Inst* key) {
    if (auto found = sides.find(key); found != sides.end())
      insts.insert(insts.end(), found->second->insts.begin(), found->second->insts.end());
  };
  Builder builder(function, *frame.forward, frame.reverse.location);
  bool frees = frame.freesTape && tapeUses != frame.tapeUsesAtEntry;
  Value* mark = frees ? builder.value(Op::TapeMark, {}, Type::tape()) : nullptr;
  std::vector<Inst*> last;
  splice(frame.after, nullptr);
  for (Inst* inst : original) {
    splice(frame.before, inst);
    if (inst == original.back() || frame.delayed.contains(inst)) continue;
    bool waits =
        std::ranges::any_of(inst->operands, [&](Value* operand) { return frame.delayed.contains(operand->def); });
    if (waits) frame.delayed.insert(inst);
    (waits ? last : insts).push_back(inst);
    splice(frame.after, inst);
  }
  if (frame.kind == Kind::Direct)
    insts.insert(insts.end(), frame.reverse.block->insts.begin(), frame.reverse.block->insts.end());
  insts.insert(insts.end(), last.begin(), last.end());
  if (frees) {
    builder.create(Op::TapeRelease, {mark});
    tapeUses = frame.tapeUsesAtEntry;
  }
  insts.push_back(original.back());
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

/// The shape is read while the value is still there: a count, or else a whole zero.
Value* Primals::saveShape(Builder& builder, Builder forward, Value* value) {
  bool isFlat = isFlatArray(value->type);
  Value* shape = isFlat ? forward.count(value) : differentiator.tangents.zeroLike(forward, value);
  facts.setHome(shape, *facts.homeOf(value));
  return isFlat ? TangentOps::zeros(builder, value->type, restore(shape)) : restore(shape);
}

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
  if (isScalarArithmetic(inst) && !isNeededEarly[inst.result()]) {
    for (Value* operand : inst.operands) isNeededEarly[operand] |= !operand->type.isFloat();
    return;
  }
  for (Value* input : inst.regions.empty() ? inst.operands : freeValues(inst)) isNeededEarly[input] = true;
}

} // namespace talus::autodiff
