// Checks an innermost loop's subscripts once, before it starts. A loop with a check inside has two exits, and LLVM will
// not vectorize it.
//
//   for %i in 0 ..< %n {                     if 0 < %n {
//     check_index (add %i, 1), %count   =>     unless all of 1 … %n are below %count: check_index the first that is not
//     …                                        for %i in 0 ..< %n { … }
//   }                                        }
//
// A check that is sure to fail in some iteration then fails before the first, with the same index. So the loop must
// have no output, which would be lost. Invariant checks and reads move out as well.
#include "ir/Cloner.h"
#include "passes/analysis/Affine.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

/// Emits the test of the subscripts first, first + step, … of `trips` iterations.
class RangeCheck {
public:
  RangeCheck(Builder& builder, Value* first, Value* step, Value* trips, Value* count)
      : builder(builder), first(first), step(step), trips(trips), count(count) {}

  void emit() {
    auto fail = [&](Builder& arm) {
      arm.create(op::CheckIndex{first, count});
      arm.create(op::CheckIndex{firstOutside(arm), count});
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
    // The two ends vouch for the subscripts between them only if steps · step does not wrap. A `Double` can tell.
    Value* realSteps = builder.convert(steps, Type::f64());
    Value* span = builder.math(MathFunction::Abs, {builder.multiply(realSteps, builder.convert(step, Type::f64()))});
    constexpr double halfOfLargestInt = 0x1p62;
    Value* cannotWrap = atMost(span, builder.real(Type::f64(), halfOfLargestInt));
    return both(both(startsInside, endsInside), cannotWrap);
  }

  /// The first subscript that is out of range, given that `first` is in range.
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
  /// What becomes of an instruction of the loop's body.
  enum class Fate : uint8_t {
    Stays,
    Moves,
    /// A step of a subscript's computation: it stays, and is repeated outside for the first two indices.
    IsAffine,
    /// A row of a carried array: it stays, and its count is taken outside from the initial array.
    KeepsShape,
    BecomesRangeCheck,
  };

  /// Finds the fates, and gives whether the loop is to be changed.
  bool plan(const Inst& inst) {
    Loop loop(inst);
    interior.enter(inst);
    affines = AffineValues(loop.index, [this](const Value* value) { return interior.isInvariant(value); });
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
      if (auto update = inst.match<op::Update>(); update && update->element->type.isTrivial())
        shapeSources[inst.result()] = shapeSources.lookup(update->base);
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
    if (inst.results.size() == 1 && affines.isAffine(inst.result())) return Fate::IsAffine;
    if (auto count = inst.match<op::ArrayCount>(); count && hasKeptShape(count->array)) return Fate::Moves;
    if (auto check = inst.match<op::CheckIndex>()) {
      if (isInvariant) return Fate::Moves;
      return affines.isAffine(check->index) && interior.isInvariant(check->count) ? Fate::BecomesRangeCheck
                                                                                  : Fate::Stays;
    }
    // What is left may rely on the checks before it, so it cannot pass one that stays.
    if (followsCheck) return Fate::Stays;
    if (auto row = inst.match<op::Extract>();
        row && !inst.result()->type.isTrivial() && hasKeptShape(row->base) && interior.areInvariant(row->subscripts)) {
      shapeSources[inst.result()] = shapeSources.lookup(row->base);
      return Fate::KeepsShape;
    }
    bool canMove = inst.is<op::AnyCheck>() || inst.op == Op::Extract || inst.op == Op::Divide ||
                   inst.op == Op::Remainder || inst.op == Op::GlobalGet;
    return canMove && isInvariant ? Fate::Moves : Fate::Stays;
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
        emitRangeCheck(builder, inner.as<op::CheckIndex>(), trips, direction);
      } else if (fates[i] == Fate::Moves) {
        for (Value*& operand : inner.operands) operand = atFirst.mapped(operand);
        builder.insert(inner);
      } else {
        if (fates[i] != Fate::Stays) atFirst.clone(builder, inner);
        if (fates[i] == Fate::IsAffine) atSecond.clone(builder, inner);
        if (auto update = inner.match<op::Update>()) atFirst.map(inner.result(), atFirst.mapped(update->base));
        staying.push_back(&inner);
      }
    }
    loop.body.insts = std::move(staying);
    builder.insert(inst);
    return inst.results;
  }

  void emitRangeCheck(Builder& builder, const op::CheckIndex& check, Value* trips, int64_t direction) {
    Value* first = atFirst.mapped(check.index);
    // `RangeCheck` has shorter tests for steps of 1 and -1, which it must see as constants.
    std::optional<int64_t> slope = affines.slopeOf(check.index);
    Value* step = slope && std::abs(*slope) <= 1 ? builder.integer(*slope * direction)
                                                 : builder.subtract(atSecond.mapped(check.index), first);
    RangeCheck(builder, first, step, trips, check.count).emit();
  }

  EffectAnalysis& effects;
  Rewriter rewriter;
  LoopInterior interior;
  /// Of the current loop.
  AffineValues affines{nullptr, {}};
  /// For a version of a carried array, or a row of one: that carried array.
  ValueTable<const Value*> shapeSources;
  ValueTable<bool> keepsShape;
  /// For each instruction of the current loop's body.
  std::vector<Fate> fates;
  /// These map the body's values to what they are in the first and the second iteration. An array maps to one of the
  /// same shape, whose elements may differ.
  Cloner atFirst;
  Cloner atSecond;
};

} // namespace

bool hoistChecks(Function& function, EffectAnalysis& effects) { return CheckHoister(function, effects).run(); }

} // namespace talus
