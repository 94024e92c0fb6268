// The reverse of a `parallel_map`, which runs each share again, in one of two ways:
//
// - side by side, each with adjoints of its own, which are then merged in order;
// - in turn, adding straight to the caller's adjoints.
//
// The first costs the size of the active arrays for each share, even if a share reads only a few elements. So the
// second is taken if a trial run shows that the whole map is less work than that.
#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/Sweep.h"

namespace talus::autodiff {
namespace {

/// Its methods take the adjoints of the selected arguments so far, and give them with the map's part added.
class Shares {
public:
  Shares(Differentiator& differentiator, Function& body, const Selection& selection, Function& sweeps, Value* count,
         Values arguments, Values seeds)
      : differentiator(differentiator), body(body), selection(selection), sweeps(sweeps), count(count),
        arguments(std::move(arguments)), seeds(std::move(seeds)) {}

  Values reverse(Builder& builder, const Values& sums) {
    Values arrays;
    for (int position : selection.parameters)
      if (takesAccumulator(body.parameters[position])) arrays.push_back(arguments[position - 1]);
    if (arrays.empty()) return sideBySide(builder, sums);
    Values takesTurns = builder.ifThenElse(
        builder.compare(Op::LessEqual, count, builder.integer(1)),
        [&](Builder& inner) { return Values{inner.boolean(true)}; },
        [&](Builder& inner) { return Values{isLessWorkThanMerging(inner, arrays)}; });
    return builder.ifThenElse(
        takesTurns.front(), [&](Builder& inner) { return inTurn(inner, sums); },
        [&](Builder& inner) { return sideBySide(inner, sums); });
  }

private:
  /// To measure a nested array takes work too. So both are measured up to a limit, which grows until one of them ends.
  Value* isLessWorkThanMerging(Builder& builder, const Values& arrays) {
    bool isFlat = std::ranges::all_of(arrays, [](Value* array) { return array->type.element().isTrivial(); });
    auto compare = [&](Builder& inner, const Values& carried) {
      Value* limit = carried.front();
      Value* size = differentiator.sizes.of(inner, arrays, limit);
      Value* left = differentiator.trialCounter.countMap(inner, body, count, arguments, inner.multiply(size, count));
      Value* isLess = inner.compare(Op::LessEqual, inner.integer(0), left);
      Value* mayBeLarger = isFlat ? inner.boolean(false) : inner.compare(Op::LessEqual, limit, size);
      Value* again = inner.binary(Op::And, mayBeLarger, inner.unary(Op::Not, isLess));
      return Values{again, inner.multiply(size, inner.integer(4)), isLess};
    };
    return builder.whileLoop(Values{builder.integer(0), builder.boolean(false)}, compare).back();
  }

  /// Both sweeps of one share. It gives the adjoints.
  Values reverseShare(Builder& builder, Values inputs, ValueSpan allSeeds, FunctionRef<Value*(size_t)> accumulator) {
    for (Value* each : allSeeds) inputs.push_back(builder.elementAt(each, inputs.front()));
    for (size_t i = 0; i < selection.parameters.size(); ++i)
      if (isLent(i)) inputs.push_back(accumulator(i));
    return slice(builder.call(sweeps, inputs), body.results.size());
  }

  bool isLent(size_t selected) const { return takesAccumulator(body.parameters[selection.parameters[selected]]); }

  Values inTurn(Builder& builder, const Values& sums) {
    return builder.forLoop(builder.integer(0), count, sums, [&](Builder& inner, Value* index, const Values& before) {
      Values after = reverseShare(inner, joined({&index, 1}, arguments), seeds, [&](size_t i) { return before[i]; });
      for (size_t i = 0; i < after.size(); ++i)
        if (!isLent(i)) after[i] = differentiator.tangents.add(inner, before[i], after[i]);
      return after;
    });
  }

  Values sideBySide(Builder& builder, const Values& sums) {
    Values shares = builder.parallelMap(builder.functionRef(worker()), joined(joined({&count, 1}, arguments), seeds));
    return builder.forLoop(builder.integer(0), count, sums, [&](Builder& inner, Value* index, Values merged) {
      for (size_t i = 0; i < merged.size(); ++i) merged[i] = merge(inner, i, merged[i], shares[i], index);
      return merged;
    });
  }

  Value* merge(Builder& builder, size_t selected, Value* sum, Value* shares, Value* index) {
    auto add = [&](Builder& inner) {
      return Values{differentiator.tangents.add(inner, sum, inner.elementAt(shares, index))};
    };
    if (!contains(selection.omissible, selection.parameters[selected])) return add(builder).front();
    Value* isGiven = builder.compare(Op::NotEqual, builder.count(sum), builder.integer(0));
    return builder.ifThenElse(isGiven, add, [&](Builder&) { return Values{sum}; }).front();
  }

  /// (the index of a share, the arguments, an array of each seed) -> the share's own adjoints.
  Function& worker() {
    std::vector<Parameter> parameters = body.parameters;
    for (const Value* each : seeds) parameters.push_back({each->type});
    Type type = Type::function(FunctionKind::Thin, parameters, reverseType(body.type(), selection).results());
    Function& worker = differentiator.createFunction(sweeps.name + ".worker", type, body);
    Builder builder(worker, worker.entry());
    ValueSpan inputs = worker.entry().arguments;
    size_t firstSeed = body.parameters.size();
    builder.returnValues(reverseShare(builder, slice(inputs, 0, firstSeed), inputs.subspan(firstSeed), [&](size_t i) {
      return differentiator.tangents.zeroLike(builder, inputs[selection.parameters[i]]);
    }));
    return worker;
  }

  Differentiator& differentiator;
  Function& body;
  const Selection& selection;
  Function& sweeps;
  Value* count;
  /// What each share gets after its index.
  Values arguments;
  Values seeds;
};

} // namespace

void Sweep::parallelMap(Builder& builder, Inst& inst) {
  auto map = inst.as<op::ParallelMap>();
  Function& body = *directFunction(map.callee);
  Selection selection =
      withOmissions(body, Call(inst).arguments, {activity.activeArguments(inst), seededResults(inst.results)});
  Function& sweeps = throughCall(inst, body, [&]() -> Function& { return differentiator.bothSweeps(body, selection); });
  Value* count = primals.restore(map.count);
  Shares shares(differentiator, body, selection, sweeps, count, rollback.restore(builder, map.arguments),
                adjoints.ofEach(pick(inst.results, selection.results)));
  pullBack(builder, Call(inst).arguments, body.type(), selection.parameters, [&](const Values& accumulators) {
    Values sums;
    auto accumulator = accumulators.begin();
    for (int position : selection.parameters)
      sums.push_back(takesAccumulator(body.parameters[position])
                         ? *accumulator++
                         : primals.zeroLike(builder, Call(inst).arguments[position]));
    return rerun(builder, inst, [&] { return shares.reverse(builder, sums); });
  });
  if (!differentiator.effects.mayWrite(inst)) inst.setFlag(Repeated);
  primals.note(Treatment::SharesRunAgain, inst);
}

} // namespace talus::autodiff
