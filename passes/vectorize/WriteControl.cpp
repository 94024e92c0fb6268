// Branches and inner loops in lanes.
//
//   %y = if %c { yield %a } else { yield %b }   =>   %a' = if (lane_any %c) { … under the mask %c }
//                                                    %b' = if (lane_any (not %c)) { … under the mask (not %c) }
//                                                    %y = select %c, %a', %b'
//
// An array is not chosen in this way where it can be helped. A change under a mask spares the other lanes, so the
// second arm, or the next pass of a loop, goes on with what the first has left.
#include "passes/analysis/ArrayCounts.h"
#include "passes/vectorize/LaneWriter.h"

#include <utility>

namespace talus::vectorize {
namespace {

/// An arm of up to so many simple instructions is quicker to run than to test for.
constexpr size_t longestUnguardedArm = 16;

/// Goes back through the block's changes in place, to the first version that is not the result of one.
Value* originIn(const Block& block, Value* array) {
  std::unordered_set<const Inst*> inside(block.insts.begin(), block.insts.end());
  while (inside.contains(array->def)) {
    const Inst& inst = *array->def;
    Value* earlier = array->index == 0 ? changedInPlace(inst) : nullptr;
    if (isLoop(inst)) {
      Loop loop(inst);
      if (originIn(loop.body, loop.next[array->index]) == loop.carried[array->index])
        earlier = loop.initial[array->index];
    } else if (inst.op == Op::If) {
      Choice choice(inst);
      earlier = originIn(*choice.arms[0], choice.yielded(0, array));
      if (earlier != originIn(*choice.arms[1], choice.yielded(1, array))) earlier = nullptr;
    }
    if (!earlier) break;
    array = earlier;
  }
  return array;
}

/// Whether the block makes the array, and so does as much work as a copy of it would.
bool isMadeIn(const Block& block, Value* array) {
  const Inst* maker = originIn(block, array)->def;
  return std::ranges::count(block.insts, maker) != 0 && (requestedCount(*maker) || maker->op == Op::ArrayLiteral);
}

bool changesInPlace(const Loop& loop, size_t position) {
  return loop.carried[position]->type.isArray() && originIn(loop.body, loop.next[position]) == loop.carried[position];
}

bool isCheap(const Block& arm) {
  auto isSimple = [](const Inst* inst) { return canSpeculate(*inst) && !isSlowMath(*inst); };
  return arm.insts.size() <= longestUnguardedArm && std::ranges::all_of(allButTerminator(arm), isSimple);
}

Value* anyOf(Builder& builder, Value* lanes) { return builder.value(op::LaneAny{{lanes}}, Type::boolean()); }

} // namespace

void LaneWriter::underMask(Value* lanes, FunctionRef<void()> work) {
  Value* outer = std::exchange(mask, lanes);
  ++depth;
  work();
  --depth;
  mask = outer;
}

Value* LaneWriter::fitted(Builder& builder, Value* original, const Value* destination) {
  if (variance.sharedArrayOf(original) != variance.sharedArrayOf(destination) && !destination->type.isTrivial())
    throw Refusal{"a branch hands on an array that the loop changes"};
  return variance.varies(destination) ? wide(builder, original) : written(original);
}

void LaneWriter::writeIf(Builder& builder, const Inst& inst) {
  Choice choice(inst);
  if (std::optional<size_t> arm = stoppingArm(inst)) {
    Value* condition = written(choice.condition);
    return stopIf(builder, *arm == 0 ? condition : builder.unary(Op::Not, condition), inst);
  }
  if (variance.varies(choice.condition)) return writeMaskedIf(builder, inst);
  auto writeWhole = [&](Builder& inner, size_t arm) {
    write(inner, *choice.arms[arm]);
    Values yielded;
    for (const Value* result : inst.results) {
      Value* value = choice.yielded(arm, result);
      // Scalar code only borrows the array that it chooses.
      bool isCopied = variance.varies(result) && (rows.lookup(value).array || !variance.varies(value));
      if (isCopied && result->type.isArray() && !value->definedBy(Op::Default) && !isMadeIn(*choice.arms[arm], value) &&
          originIn(*choice.arms[1 - arm], choice.yielded(1 - arm, result)) != originIn(*choice.arms[arm], value))
        refuse("each pass chooses an array of its own", inst);
      yielded.push_back(fitted(inner, value, result));
    }
    return yielded;
  };
  std::unordered_set<const Value*> outdatedBefore = outdated;
  std::unordered_set<const Value*> outdatedInFirst;
  Values results = builder.ifThenElse(
      written(choice.condition), [&](Builder& inner) { return writeWhole(inner, 0); },
      [&](Builder& inner) {
        outdatedInFirst = std::exchange(outdated, outdatedBefore);
        return writeWhole(inner, 1);
      });
  outdated.merge(outdatedInFirst);
  for (const Value* result : inst.results) {
    define(result, results[result->index]);
    if (!result->type.isArray()) continue;
    Extent first = extents.lookup(choice.yielded(0, result));
    Extent second = extents.lookup(choice.yielded(1, result));
    Value* origin = originIn(*choice.arms[0], choice.yielded(0, result));
    bool isOne = origin == originIn(*choice.arms[1], choice.yielded(1, result)) && !rows.lookup(origin).array;
    extents[result] =
        isOne ? extents.lookup(origin) : Extent{.depth = depth, .isKnown = first.isEven() && second.isEven()};
  }
}

/// `unchanged` has, for each result that is an array changed in place, its version before the arm.
Values LaneWriter::writeArm(Builder& builder, const Inst& inst, size_t arm, Value* lanes, const Values& unchanged) {
  Choice choice(inst);
  auto run = [&](Builder& inner) {
    Values yielded;
    underMask(lanes, [&] {
      write(inner, *choice.arms[arm]);
      for (const Value* result : inst.results) yielded.push_back(fitted(inner, choice.yielded(arm, result), result));
    });
    return yielded;
  };
  auto yieldsRow = [&](const Value* value) { return rows.lookup(value).array != nullptr; };
  if (isCheap(*choice.arms[arm]) && std::ranges::none_of(choice.arms[arm]->outputs(), yieldsRow)) return run(builder);
  Values results = builder.ifThenElse(anyOf(builder, lanes), run, [&](Builder& inner) {
    Values skipped = unchanged;
    for (const Value* result : inst.results)
      if (!skipped[result->index]) skipped[result->index] = inner.defaultOf(typeOf(result));
    return skipped;
  });
  builder.block->insts.back()->setFlag(Rare, arm == 0 && inst.has(Rare));
  return results;
}

void LaneWriter::writeMaskedIf(Builder& builder, const Inst& inst) {
  Choice choice(inst);
  // The array that both arms change in place for a result, if there is one.
  Values origins(inst.results.size());
  Values unchanged(inst.results.size());
  for (const Value* result : inst.results) {
    if (result->type.isTrivial()) continue;
    Value* yielded[] = {choice.yielded(0, result), choice.yielded(1, result)};
    Value* origin = originIn(*choice.arms[0], yielded[0]);
    if (origin == originIn(*choice.arms[1], yielded[1]) && std::ranges::count(origins, origin) == 0 &&
        !rows.lookup(origin).array) {
      origins[result->index] = origin;
      unchanged[result->index] = fitted(builder, origin, result);
    } else if (!variance.varies(result) ||
               !(isMadeIn(*choice.arms[0], yielded[0]) || isMadeIn(*choice.arms[1], yielded[1]))) {
      refuse("each pass chooses an array of its own", inst);
    }
  }
  // Makes the arm that follows start from these versions of the origins. Gives what stood for them before.
  auto exchangeOrigins = [&](Values versions) {
    for (size_t i = 0; i < origins.size(); ++i) {
      if (!origins[i]) continue;
      bool isWidened = variance.varies(inst.results[i]) && !variance.varies(origins[i]);
      std::swap(isWidened ? widened[origins[i]] : copies[origins[i]], versions[i]);
    }
    return versions;
  };

  Value* condition = written(choice.condition);
  Values before = exchangeOrigins(unchanged);
  Values ifTrue = writeArm(builder, inst, 0, masked(builder, condition), unchanged);
  for (size_t i = 0; i < origins.size(); ++i)
    if (origins[i]) outdated.erase(origins[i]), unchanged[i] = ifTrue[i];
  exchangeOrigins(unchanged);
  Values ifFalse = writeArm(builder, inst, 1, masked(builder, builder.unary(Op::Not, condition)), unchanged);
  exchangeOrigins(before);

  builder.location = inst.location;
  for (const Value* result : inst.results) {
    size_t i = result->index;
    bool isDefault[] = {choice.yielded(0, result)->definedBy(Op::Default) != nullptr,
                        choice.yielded(1, result)->definedBy(Op::Default) != nullptr};
    if (origins[i]) {
      define(result, ifFalse[i]);
      extents[result] = extents.lookup(origins[i]);
      if (variance.sharedArrayOf(result)) outdated.insert(origins[i]);
      continue;
    }
    // A lane has no element of an empty array to read, and no record of no tape.
    bool takesOneSide = (isDefault[0] || isDefault[1]) && (result->type.isArray() || !variance.varies(result));
    define(result, takesOneSide ? (isDefault[0] ? ifFalse : ifTrue)[i]
                                : blend(builder, condition, ifTrue[i], ifFalse[i], inst));
    if (result->type.isArray()) extents[result] = {.depth = depth, .isKnown = false};
  }
}

/// Writes the body of an inner loop, for the `lanes` or for all that are running. Gives the next values.
Values LaneWriter::writePass(Builder& builder, const Inst& inst, const Values& carried, Value* lanes) {
  Loop loop(inst);
  for (size_t i = 0; i < carried.size(); ++i) define(loop.carried[i], carried[i]);
  Values next;
  auto run = [&] {
    write(builder, loop.body);
    for (size_t i = 0; i < carried.size(); ++i) next.push_back(fitted(builder, loop.next[i], loop.carried[i]));
  };
  lanes ? underMask(lanes, run) : run();
  builder.location = inst.location;
  for (size_t i = 0; i < carried.size(); ++i) {
    if (changesInPlace(loop, i)) continue;
    if (variance.sharedArrayOf(loop.carried[i]) ||
        (extents.lookup(loop.carried[i]).isEven() && !extents.lookup(loop.next[i]).isEven()))
      refuse("the arrays of its passes differ in shape", inst);
    if (lanes && variance.varies(loop.carried[i])) next[i] = blend(builder, lanes, next[i], carried[i], inst);
  }
  return next;
}

void LaneWriter::writeLoop(Builder& builder, const Inst& inst) {
  Loop loop(inst);
  bool diverges = variance.diverges(inst);
  Values initial;
  for (size_t i = 0; i < loop.carried.size(); ++i) {
    initial.push_back(fitted(builder, loop.initial[i], loop.carried[i]));
    if (variance.sharedArrayOf(loop.initial[i])) outdated.insert(loop.initial[i]);
    if (!loop.carried[i]->type.isArray()) continue;
    Extent extent = extents.lookup(loop.initial[i]);
    if (!changesInPlace(loop, i)) extent = {.depth = depth, .isKnown = extent.isEven() && !diverges};
    extents[loop.carried[i]] = extent;
    extents[inst.results[i]] = extent;
  }
  Values results;
  if (diverges) {
    results = loop.isCounted ? writeUnevenFor(builder, inst, initial) : writeUnevenWhile(builder, inst, initial);
  } else if (loop.isCounted) {
    auto pass = [&](Builder& inner, Value* index, const Values& carried) {
      define(loop.index, index);
      return writePass(inner, inst, carried, nullptr);
    };
    results = builder.forLoop(written(loop.begin), written(loop.end), initial, pass, (inst.flags & Reversed) | Final);
  } else {
    results = builder.whileLoop(initial, [&](Builder& inner, const Values& carried) {
      Values next = writePass(inner, inst, carried, nullptr);
      return joined(Values{written(loop.again)}, next);
    });
  }
  for (const Value* result : inst.results) define(result, results[result->index]);
}

Values LaneWriter::writeUnevenFor(Builder& builder, const Inst& inst, const Values& initial) {
  Loop loop(inst);
  Value* begins = wide(builder, loop.begin);
  Value* ends = wide(builder, loop.end);
  bool sharesSteps = variance.steppingOf(inst) == Stepping::SharedSteps;
  // One bound is the same in all lanes, so each index up to the other's extreme has a lane that runs.
  bool endsVary = sharesSteps || variance.varies(loop.end);
  Value* shared = sharesSteps ? builder.integer(0) : written(endsVary ? loop.begin : loop.end);
  Value* bounds = endsVary ? ends : begins;
  if (sharesSteps)
    bounds =
        builder.select(builder.compare(Op::Less, begins, ends), builder.subtract(ends, begins), splat(builder, shared));
  bounds = unlessMasked(builder, bounds, shared);
  Value* begin = endsVary ? shared : extremeOf(builder, MathFunction::Min, bounds);
  Value* end = endsVary ? extremeOf(builder, MathFunction::Max, bounds) : shared;

  // Between two of the lanes' bounds the mask stays as it is, and what follows from it moves out of the loop.
  bool isReversed = inst.has(Reversed);
  Value* last = isReversed ? begin : end;
  auto stretch = [&](Builder& outer, Values carried) {
    Value* from = carried.back();
    carried.pop_back();
    auto precedes = [&](Value* a, Value* b) { return outer.compare(Op::Less, isReversed ? b : a, isReversed ? a : b); };
    Value* isAhead = precedes(splat(outer, from), bounds);
    Value* to = extremeOf(outer, isReversed ? MathFunction::Max : MathFunction::Min,
                          outer.select(isAhead, bounds, splat(outer, last)));
    to = outer.select(precedes(to, last), to, last);
    Value* lanes = masked(outer, endsVary != isReversed ? isAhead : outer.unary(Op::Not, isAhead));
    auto pass = [&](Builder& inner, Value* index, const Values& own) {
      if (sharesSteps) steps[loop.index] = index;
      define(loop.index, sharesSteps ? inner.add(begins, splat(inner, index)) : index);
      return writePass(inner, inst, own, lanes);
    };
    Values next =
        outer.forLoop(isReversed ? to : from, isReversed ? from : to, carried, pass, (inst.flags & Reversed) | Final);
    next.push_back(to);
    return joined(Values{precedes(to, last)}, next);
  };
  Values results = builder.whileLoop(joined(initial, Values{isReversed ? end : begin}), stretch);
  maskLoops.push_back(builder.block->insts.back());
  return results;
}

/// It also carries the lanes that are still in it and, for each value that is the same in those, what each lane had
/// when it left.
Values LaneWriter::writeUnevenWhile(Builder& builder, const Inst& inst, const Values& initial) {
  Loop loop(inst);
  std::vector<size_t> uniform;
  Values all = initial;
  for (size_t i = 0; i < initial.size(); ++i) {
    if (variance.varies(loop.carried[i]) || !variance.varies(inst.results[i])) continue;
    uniform.push_back(i);
    all.push_back(splat(builder, initial[i]));
  }
  all.push_back(maskOperand());
  // The mask changes only in the outer loop, so the next pass of the inner one need not wait for the test.
  Values results = builder.whileLoop(all, [&](Builder& outer, const Values& carried) {
    Value* lanes = carried.back();
    Values start = joined(toValues(ValueSpan(carried).first(initial.size())), Values{lanes});
    Values next = outer.whileLoop(start, [&](Builder& inner, Values own) {
      own.pop_back();
      own = writePass(inner, inst, own, lanes);
      Value* again = written(loop.again);
      own.push_back(inner.binary(Op::And, lanes, again));
      Value* leaves = anyOf(inner, inner.binary(Op::And, lanes, inner.unary(Op::Not, again)));
      return joined(Values{inner.unary(Op::Not, leaves)}, own);
    });
    Value* staying = next.back();
    next.pop_back();
    for (size_t i : uniform) next.push_back(outer.select(lanes, splat(outer, next[i]), carried[next.size()]));
    next.push_back(staying);
    return joined(Values{anyOf(outer, staying)}, next);
  });
  maskLoops.push_back(builder.block->insts.back());
  for (size_t k = 0; k < uniform.size(); ++k) results[uniform[k]] = results[initial.size() + k];
  return results;
}

} // namespace talus::vectorize
