// A loop with a check inside has two exits, and LLVM will not vectorize it. If the loop shows nothing to the outside,
// a check that is sure to fail in some iteration may as well fail before the first, with the same index.
#include "ir/Cloner.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

/// An `Int` that changes by the same amount from each index to the next.
struct Affine {
  bool isAffine = false;
  /// That amount, where it is a small constant.
  std::optional<int64_t> slope;
};

/// Emits the test of the subscripts first, first + step, … of `trips` iterations.
class RangeCheck {
public:
  RangeCheck(Builder& builder, Value* first, Value* step, Value* trips, Value* count)
      : builder(builder), first(first), step(step), trips(trips), count(count) {}

  void emit() {
    auto fail = [&](Builder& arm) {
      arm.create(Op::CheckIndex, {first, count});
      arm.create(Op::CheckIndex, {firstOutside(arm), count});
      arm.check(arm.boolean(false), "a subscript is out of range");
      return Values();
    };
    builder.ifThenElse(areAllInside(), [](Builder&) { return Values(); }, fail);
  }

private:
  Value* both(Value* left, Value* right) { return builder.binary(Op::And, left, right); }
  Value* atMost(Value* left, Value* right) { return builder.compare(Op::LessEqual, left, right); }
  Value* isInside(Value* index) {
    Value* isNotNegative = atMost(builder.integer(0), index);
    return both(isNotNegative, builder.compare(Op::Less, index, count));
  }

  Value* areAllInside() {
    Value* steps = builder.add(trips, builder.integer(-1));
    Value* zero = builder.integer(0);
    // The trip count of a range longer than `Int.max` wraps.
    Value* isCountable = builder.compare(Op::Less, zero, trips);
    if (integerConstant(step) == 1) {
      Value* startsInside = both(isCountable, atMost(zero, first));
      return both(startsInside, atMost(trips, builder.subtract(count, first)));
    }
    Value* startsInside = both(isCountable, isInside(first));
    if (integerConstant(step) == -1) return both(startsInside, atMost(steps, first));
    Value* endsInside = isInside(builder.add(first, builder.multiply(steps, step)));
    Value* realSteps = builder.convert(steps, Type::f64());
    Value* span = builder.math(MathFunction::Abs, {builder.multiply(realSteps, builder.convert(step, Type::f64()))});
    Value* cannotWrap = atMost(span, builder.real(Type::f64(), 0x1p62));
    return both(both(startsInside, endsInside), cannotWrap);
  }

  Value* firstOutside(Builder& arm) {
    if (integerConstant(step) == 1) return count;
    Value* zero = arm.integer(0);
    Value* one = arm.integer(1);
    Value* lastInside = arm.subtract(count, one);
    Value* edge = arm.select(arm.compare(Op::Less, zero, step), lastInside, zero);
    Value* divisor = arm.select(arm.compare(Op::Equal, zero, step), one, step);
    Value* steps = arm.add(arm.binary(Op::Divide, arm.subtract(edge, first), divisor), one);
    return arm.add(first, arm.multiply(steps, step));
  }

  Builder& builder;
  Value* first;
  Value* step;
  Value* trips;
  Value* count;
};

class CheckHoister {
public:
  CheckHoister(Function& function, EffectAnalysis& effects) : effects(effects), rewriter(function) {}

  bool run() {
    bool changed = false;
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (!isInnermostFor(inst) || !plan(inst)) return true;
      guardLoop(rewriter, builder, inst, [&](Builder& guarded) { return hoist(guarded, inst); });
      changed = true;
      return false;
    });
    return changed;
  }

private:
  enum class Fate : uint8_t {
    Stays,
    Moves,
    /// A step of a subscript's computation: it stays, and is repeated outside for the first two indices.
    IsAffine,
    /// A row of a carried array: it stays, and its count is taken outside from the initial array.
    KeepsShape,
    BecomesRangeCheck,
  };

  bool plan(const Inst& inst) {
    Loop loop(inst);
    interior.enter(inst);
    affines[loop.index] = {true, 1};
    findKeptShapes(loop);
    fates.clear();
    bool followsCheck = false;
    for (const Inst* inner : loop.body.insts) {
      Fate fate = fates.emplace_back(fateOf(*inner, followsCheck));
      if (fate == Fate::Moves) interior.release(*inner);
      if (fate != Fate::Stays) continue;
      if (!allowsEarlyStop(*inner)) return false;
      followsCheck |= effects.mayStop(*inner);
    }
    return std::ranges::count(fates, Fate::Moves) + std::ranges::count(fates, Fate::BecomesRangeCheck) != 0;
  }

  /// Output must not be lost, nor the message of a `precondition`.
  bool allowsEarlyStop(const Inst& inst) {
    Effects does = effects.ofItself(inst);
    bool allows = (!does.writes || isTapeWrite(inst)) && (!does.stops || inst.op == Op::CheckIndex);
    for (const Region& region : inst.regions)
      for (const Inst* inner : region.front()->insts) allows = allows && allowsEarlyStop(*inner);
    return allows;
  }

  /// Finds the carried arrays in which the loop sets only scalars, so that every row keeps its count.
  void findKeptShapes(const Loop& loop) {
    for (Value* carried : loop.carried) shapeSources[carried] = carried;
    walk(loop.body, [&](const Inst& inst) {
      if (inst.op == Op::Update && Access(inst).element->type.isTrivial())
        shapeSources[inst.result()] = shapeSources.lookup(inst.operands[0]);
    });
    for (size_t i = 0; i < loop.carried.size(); ++i)
      keepsShape[loop.carried[i]] =
          loop.carried[i]->type.isArray() && shapeSources.lookup(loop.next[i]) == loop.carried[i];
  }

  bool hasKeptShape(const Value* array) const {
    const Value* source = interior.isInvariant(array) ? nullptr : shapeSources.lookup(array);
    return source && keepsShape.lookup(source);
  }

  Fate fateOf(const Inst& inst, bool followsCheck) {
    bool isInvariant = interior.areInvariant(inst.operands);
    if (isInvariant && canSpeculate(inst)) return Fate::Moves;
    if (noteAffine(inst)) return Fate::IsAffine;
    if (inst.op == Op::ArrayCount && hasKeptShape(inst.operands[0])) return Fate::Moves;
    if (inst.op == Op::CheckIndex && !isInvariant) {
      bool isRange = affineOf(inst.operands[0]).isAffine && interior.isInvariant(inst.operands[1]);
      return isRange ? Fate::BecomesRangeCheck : Fate::Stays;
    }
    if (inst.op == Op::CheckIndex) return Fate::Moves;
    if (followsCheck) return Fate::Stays;
    if (inst.op == Op::Extract && !inst.result()->type.isTrivial() && hasKeptShape(inst.operands[0]) &&
        interior.areInvariant(inst.operandsFrom(1))) {
      shapeSources[inst.result()] = shapeSources.lookup(inst.operands[0]);
      return Fate::KeepsShape;
    }
    bool canMove = inst.op == Op::Check || inst.op == Op::Extract || inst.op == Op::Divide ||
                   inst.op == Op::Remainder || inst.op == Op::GlobalGet;
    return canMove && isInvariant ? Fate::Moves : Fate::Stays;
  }

  Affine affineOf(const Value* value) const {
    return interior.isInvariant(value) ? Affine{value->type.is(TypeKind::Int), 0} : affines.lookup(value);
  }

  bool noteAffine(const Inst& inst) {
    if (inst.op != Op::Add && inst.op != Op::Subtract && inst.op != Op::Multiply && inst.op != Op::Negate) return false;
    Affine left = inst.op == Op::Negate ? Affine{true, 0} : affineOf(inst.operands[0]);
    Affine right = affineOf(inst.operands.back());
    if (!left.isAffine || !right.isAffine) return false;
    std::optional<int64_t> slope;
    if (inst.op == Op::Multiply) {
      if (left.slope != 0 && right.slope != 0) return false;
      if (integerConstant(inst.operands[1]) == -1 && left.slope) slope = -*left.slope;
    } else if (left.slope && right.slope) {
      slope = inst.op == Op::Add ? *left.slope + *right.slope : *left.slope - *right.slope;
    }
    affines[inst.result()] = {true, slope && *slope >= -1 && *slope <= 1 ? slope : std::nullopt};
    return true;
  }

  Values hoist(Builder& builder, Inst& inst) {
    Loop loop(inst);
    int64_t direction = inst.has(Reversed) ? -1 : 1;
    Value* start = direction < 0 ? builder.add(loop.end, builder.integer(-1)) : loop.begin;
    atFirst.map(loop.index, start);
    atFirst.map(loop.carried, loop.initial);
    atSecond.map(loop.index, builder.add(start, builder.integer(direction)));
    Value* trips = builder.subtract(loop.end, loop.begin);
    std::vector<Inst*> staying;
    for (size_t i = 0; i < fates.size(); ++i) {
      Inst& inner = *loop.body.insts[i];
      builder.location = inner.location;
      if (fates[i] == Fate::BecomesRangeCheck) {
        emitRangeCheck(builder, inner, trips, direction);
      } else if (fates[i] == Fate::Moves) {
        for (Value*& operand : inner.operands) operand = atFirst.mapped(operand);
        builder.block->insts.push_back(&inner);
      } else {
        if (fates[i] != Fate::Stays) atFirst.clone(builder, inner);
        if (fates[i] == Fate::IsAffine) atSecond.clone(builder, inner);
        if (inner.op == Op::Update) atFirst.map(inner.result(), atFirst.mapped(inner.operands[0]));
        staying.push_back(&inner);
      }
    }
    loop.body.insts = std::move(staying);
    builder.block->insts.push_back(&inst);
    return inst.results;
  }

  void emitRangeCheck(Builder& builder, const Inst& check, Value* trips, int64_t direction) {
    Value* subscript = check.operands[0];
    Value* first = atFirst.mapped(subscript);
    std::optional<int64_t> slope = affines.lookup(subscript).slope;
    Value* step = slope ? builder.integer(*slope * direction) : builder.subtract(atSecond.mapped(subscript), first);
    RangeCheck(builder, first, step, trips, check.operands[1]).emit();
  }

  EffectAnalysis& effects;
  Rewriter rewriter;
  LoopInterior interior;
  ValueTable<Affine> affines;
  ValueTable<const Value*> shapeSources;
  ValueTable<bool> keepsShape;
  /// For each instruction of the current loop's body.
  std::vector<Fate> fates;
  /// Give what the body computes in its first and second iteration. Arrays have only the right shape.
  Cloner atFirst;
  Cloner atSecond;
};

} // namespace

bool hoistChecks(Function& function, EffectAnalysis& effects) { return CheckHoister(function, effects).run(); }

} // namespace talus
