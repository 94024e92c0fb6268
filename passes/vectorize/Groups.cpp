// Every group is whole. Where the iterations do not come out even, the first group overlaps the second:
//
//   iterations   0 1 2 3 4 5 6 7 8 9
//   group 0      ● ● ○ ○                  ● is committed
//   group 1          ● ● ● ●              ○ runs, but changes nothing that it would see when it runs again
//   group 2                  ● ● ● ●
//
// So no group reads past an array or needs a mask, and all iterations get the same math routines. But a loop of a
// little plain arithmetic leaves the last few to scalar code, which spares its groups the question of what to commit.
#include "passes/vectorize/Groups.h"

#include "ir/Cloner.h"
#include "ir/Scalars.h"
#include "passes/analysis/Costs.h"
#include "passes/vectorize/LaneWriter.h"

namespace talus::vectorize {
namespace {

bool isShort(const Block& phase) {
  constexpr size_t longest = 4;
  return phase.insts.size() <= longest &&
         std::ranges::all_of(phase.insts, [](const Inst* inst) { return canSpeculate(*inst) && !isSlowMath(*inst); });
}

bool isPlainAndShort(const Phases& phases) {
  constexpr size_t longest = 96;
  size_t size = 0;
  bool isPlain = true;
  for (const Block* phase : phases)
    walk(*phase, [&](const Inst& inst) {
      ++size;
      // Scalar code would fuse the products of a derivative in another way, and round equal slopes unequally.
      isPlain &= !isLoop(inst) && !isSlowMath(inst) && inst.op != Op::Scale;
    });
  return isPlain && size <= longest;
}

class GroupWriter {
public:
  GroupWriter(const CutLoop& source, unsigned width, const FaultSearch& search)
      : source(source), loop(source.loop), width(width), isReversed(source.loop.has(Reversed)),
        leavesRemainder(isPlainAndShort(source.phases)), search(search), lanes(source.variance, source.uses, width) {}

  Groups write(Builder& builder) {
    Value* trips = builder.subtract(loop.end, loop.begin);
    Value* fits = builder.binary(Op::And, builder.compare(Op::Less, loop.begin, loop.end),
                                 builder.compare(Op::LessEqual, builder.integer(width), trips));
    Separation separation;
    for (const Dependence& dependence : source.dependences) separation.add(dependence.separation);
    for (const Distance& distance : separation.distances)
      fits = builder.binary(Op::And, fits, distance.emitTest(builder, width));
    Value* size = builder.integer(width);
    if (leavesRemainder) trips = builder.multiply(builder.binary(Op::Divide, trips, size), size);
    groups.results = builder.ifThenElse(
        fits, [&](Builder& inner) { return writeAll(inner, trips); }, [&](Builder&) { return toValues(loop.initial); });
    groups.done = builder.select(fits, trips, builder.integer(0));
    groups.maskLoops = lanes.maskLoops;
    return groups;
  }

private:
  Role roleOf(size_t position) const { return source.dependences[position].role; }

  Values writeAll(Builder& builder, Value* trips) {
    Values initial = toValues(loop.initial);
    for (size_t i = 0; i < initial.size(); ++i) {
      if (roleOf(i) != Role::Reduction) continue;
      initial[i] =
          lanes.splat(builder, source.dependences[i].extreme ? initial[i] : builder.defaultOf(initial[i]->type));
    }
    lanes.everyLane = lanes.splat(builder, builder.boolean(true));
    bool comesOutEven = constantTrips(source.loop).value_or(1) % width == 0;
    Value* zero = builder.integer(0);
    Values results = leavesRemainder || comesOutEven
                         ? writeLoop(builder, zero, builder.binary(Op::Divide, trips, builder.integer(width)), zero,
                                     nullptr, initial)
                         : writeOverlapping(builder, trips, initial);
    for (size_t i = 0; i < results.size(); ++i) {
      if (roleOf(i) != Role::Reduction) continue;
      Type type = loop.initial[i]->type;
      if (std::optional<MathFunction> extreme = source.dependences[i].extreme)
        results[i] = builder.value(op::LaneExtreme{*extreme, results[i]}, type);
      else
        results[i] = builder.binary(Op::Add, loop.initial[i], builder.value(op::LaneSum{{results[i]}}, type),
                                    type.isFloat() ? Reassociate : 0);
    }
    return results;
  }

  /// Adds the loop over `count` groups, of which the first comes after `skipped` iterations.
  Values writeLoop(Builder& builder, Value* skipped, Value* count, Value* spare, Value* committed,
                   const Values& initial) {
    Value* size = builder.integer(width);
    Value* origin =
        isReversed ? builder.subtract(builder.subtract(loop.end, size), skipped) : builder.add(loop.begin, skipped);
    auto group = [&](Builder& inner, Value* number, const Values& carried) {
      Value* start = inner.binary(isReversed ? Op::Subtract : Op::Add, origin, inner.multiply(number, size));
      return writeGroup(inner, start, spare, committed, carried);
    };
    Values results = builder.forLoop(builder.integer(0), count, initial, group, Final);
    groups.loop = builder.block->insts.back();
    return results;
  }

  /// A loop of two passes runs the group that overlaps, if there is one, and then the others. So they share their code,
  /// and what they commit is invariant.
  Values writeOverlapping(Builder& builder, Value* trips, const Values& initial) {
    Value* zero = builder.integer(0);
    Value* size = builder.integer(width);
    Value* odd = builder.binary(Op::Remainder, trips, size);
    Value* even = builder.binary(Op::Divide, trips, size);
    auto part = [&](Builder& outer, Value* number, const Values& carried) {
      Value* isFirst = outer.compare(Op::Equal, number, zero);
      Value* spare = outer.select(isFirst, outer.subtract(size, odd), zero);
      Value* numbers = lanes.laneIndices(outer);
      Value* committed = isReversed ? outer.compare(Op::LessEqual, lanes.splat(outer, spare), numbers)
                                    : outer.compare(Op::Less, numbers, lanes.splat(outer, outer.subtract(size, spare)));
      return writeLoop(outer, outer.select(isFirst, zero, odd), outer.select(isFirst, outer.integer(1), even), spare,
                       committed, carried);
    };
    Value* firstPart = builder.select(builder.compare(Op::Equal, odd, zero), builder.integer(1), zero);
    return builder.forLoop(firstPart, builder.integer(2), initial, part, Final);
  }

  /// `committed` is null if all lanes always are.
  Values writeGroup(Builder& builder, Value* start, Value* spare, Value* committed, const Values& carried) {
    Value* size = builder.integer(width);
    first = start;
    firstLane = isReversed ? spare : builder.integer(0);
    endLane = isReversed ? size : builder.subtract(size, spare);
    Value* numbers = lanes.laneIndices(builder);
    lanes.define(loop.index, builder.add(lanes.splat(builder, first), numbers));
    for (size_t i = 0; i < carried.size(); ++i)
      if (roleOf(i) != Role::Serial) lanes.define(loop.carried[i], carried[i]);
    if (search) lanes.findFirstFault = [&](Builder& cold) { search(cold, first, cold.add(first, size), carried); };
    // A lane that is not committed cannot go on past what it lacks: its own changes, or a serial phase's values.
    bool readsBack = std::ranges::any_of(source.dependences, &Dependence::isReadBack);
    (readsBack ? lanes.mask : lanes.committed) = committed;

    Values next = carried;
    for (unsigned phase = 0; phase < phaseCount; ++phase) {
      if (!isSerial(phase)) {
        lanes.write(builder, *source.phases[phase]);
      } else if (writeSerial(builder, phase, next)) {
        lanes.mask = committed;
        lanes.committed = nullptr;
      }
    }
    builder.location = source.loop.location;
    for (size_t i = 0; i < next.size(); ++i) {
      if (roleOf(i) == Role::Shared) next[i] = lanes.written(loop.next[i]);
      if (roleOf(i) == Role::Reduction)
        next[i] =
            builder.select(committed ? committed : lanes.everyLane, lanes.wide(builder, loop.next[i]), carried[i]);
    }
    return next;
  }

  /// The values of a serial phase that later ones need, and so get as lanes.
  Values handedOn(unsigned phase, const Values& defined) const {
    Values needed;
    for (const Block* block : std::span(source.phases).subspan(phase + 1)) append(needed, freeValues(*block));
    for (size_t i = 0; i < loop.carried.size(); ++i)
      if (roleOf(i) == Role::Serial && source.schedule.ofValue.at(loop.carried[i]) > phase)
        needed.push_back(loop.next[i]);
    Values handed = defined;
    std::erase_if(handed, [&](const Value* value) { return std::ranges::count(needed, value) == 0; });
    if (!std::ranges::all_of(typesOf(handed), isScalar)) throw Refusal{source.schedule.obstacle};
    return handed;
  }

  /// Adds a scalar loop over the committed lanes, and updates the `state` of the values that it carries. Gives whether
  /// the phase has any work.
  bool writeSerial(Builder& builder, unsigned phase, Values& state) {
    const Block& code = *source.phases[phase];
    std::vector<size_t> positions;
    Values defined;
    Values initial;
    Values inputs = freeValues(code);
    for (size_t i = 0; i < state.size(); ++i) {
      if (roleOf(i) != Role::Serial || source.schedule.ofValue.at(loop.carried[i]) != phase) continue;
      positions.push_back(i);
      defined.push_back(loop.carried[i]);
      initial.push_back(state[i]);
      if (std::ranges::count(inputs, loop.next[i]) == 0) inputs.push_back(loop.next[i]);
    }
    if (positions.empty() && code.insts.empty()) return false;
    for (const Inst* inst : code.insts) append(defined, inst->results);
    std::erase_if(inputs, [&](const Value* value) { return std::ranges::count(defined, value) != 0; });
    Values handed = handedOn(phase, defined);
    for (const Value* value : handed) initial.push_back(builder.defaultOf(Type::lanes(value->type, width)));

    auto pass = [&](Builder& inner, Value* lane, Values carried) {
      Cloner cloner;
      for (Value* input : inputs)
        cloner.map(input, input == loop.index ? inner.add(first, lane) : lanes.inLane(inner, input, lane));
      for (size_t k = 0; k < positions.size(); ++k) cloner.map(loop.carried[positions[k]], carried[k]);
      for (const Inst* inst : code.insts) cloner.clone(inner, *inst);
      for (size_t k = 0; k < positions.size(); ++k) carried[k] = cloner.mapped(loop.next[positions[k]]);
      for (size_t k = 0; k < handed.size(); ++k) {
        Value*& collected = carried[positions.size() + k];
        Value* isThisLane = inner.compare(Op::Equal, lanes.laneIndices(inner), lanes.splat(inner, lane));
        collected = inner.select(isThisLane, lanes.splat(inner, cloner.mapped(handed[k])), collected);
      }
      return carried;
    };
    builder.location = source.loop.location;
    auto inTurn = [&](Builder& inner) {
      Values last = inner.forLoop(firstLane, endLane, initial, pass, (isReversed ? Reversed : 0) | Final);
      groups.serialLoops.push_back(inner.block->insts.back());
      return last;
    };
    Values results;
    if (phase == 1 && source.schedule.seldomChanges) {
      Values unchanged = toValues(ValueSpan(initial).first(positions.size()));
      Value* changes = assumeUnchanged(builder, positions, inputs, handed, unchanged);
      results = builder.ifThenElse(changes, inTurn, [&](Builder&) { return unchanged; });
      builder.block->insts.back()->setFlag(Rare);
    } else if (isShort(code)) {
      // The processor can then start on the next group while this one waits for its chain.
      auto unrolled = [&](Builder& inner) {
        Values carried = initial;
        for (unsigned k = 0; k < width; ++k)
          carried = pass(inner, inner.integer(isReversed ? width - 1 - k : k), carried);
        return carried;
      };
      Value* isPartial = builder.compare(Op::Less, builder.subtract(endLane, firstLane), builder.integer(width));
      results = builder.ifThenElse(isPartial, inTurn, unrolled);
      builder.block->insts.back()->setFlag(Rare);
    } else {
      results = inTurn(builder);
    }
    for (size_t k = 0; k < positions.size(); ++k) state[positions[k]] = results[k];
    for (size_t k = 0; k < handed.size(); ++k) lanes.define(handed[k], results[positions.size() + k]);
    return true;
  }

  /// Runs phase 1 in all lanes at once from the same `state`, which is right if no lane changes that. Gives whether one
  /// does, and appends the lanes of the `handed` values to the state.
  Value* assumeUnchanged(Builder& builder, const std::vector<size_t>& positions, const Values& inputs,
                         const Values& handed, Values& state) {
    ValueTable<Value*> wide;
    for (Value* input : inputs) wide[input] = lanes.wide(builder, input);
    for (size_t k = 0; k < positions.size(); ++k) wide[loop.carried[positions[k]]] = lanes.splat(builder, state[k]);
    for (const Inst* inst : source.phases[1]->insts) {
      Values operands;
      for (const Value* operand : inst->operands) operands.push_back(wide[operand]);
      wide[inst->result()] =
          builder.value(inst->withOperands(std::move(operands)), Type::lanes(inst->result()->type, width));
    }
    // Equal values may still differ in the sign of a zero, so a choice is judged by its condition.
    auto keeps = [&](auto& self, Value* next, Value* carried) -> Value* {
      if (next == carried || !mayKeep(next, carried)) return lanes.splat(builder, builder.boolean(next == carried));
      auto choice = next->match<op::Select>();
      if (!choice) return builder.compare(Op::Equal, wide[next], wide[carried]);
      Value* ifTrue = self(self, choice->ifTrue, carried);
      return builder.select(wide[choice->condition], ifTrue, self(self, choice->ifFalse, carried));
    };
    Value* stays = lanes.everyLane;
    for (size_t position : positions)
      stays = builder.binary(Op::And, stays, keeps(keeps, loop.next[position], loop.carried[position]));
    for (const Value* value : handed) state.push_back(wide[value]);
    return builder.value(op::LaneAny{{builder.unary(Op::Not, stays)}}, Type::boolean());
  }

  const CutLoop& source;
  Loop loop;
  unsigned width;
  bool isReversed;
  bool leavesRemainder;
  const FaultSearch& search;
  LaneWriter lanes;
  Groups groups;
  /// Of the group that is being written: the index in its lane 0, and the range of its committed lanes.
  Value* first = nullptr;
  Value* firstLane = nullptr;
  Value* endLane = nullptr;
};

} // namespace

Groups writeGroups(Builder& builder, const CutLoop& source, unsigned width, const FaultSearch& search) {
  return GroupWriter(source, width, search).write(builder);
}

} // namespace talus::vectorize
