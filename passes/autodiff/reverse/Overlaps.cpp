#include "passes/autodiff/reverse/Overlaps.h"

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/BodyFacts.h"
#include "support/Format.h"

#include <algorithm>
#include <optional>

namespace talus::autodiff {
namespace {

/// A recursion down two branches of one tree would ask for ever deeper copies.
constexpr size_t mostSubscripts = 2;

/// Spells a recipe, with its values numbered. Two calls that spell alike can share a copy.
class Speller {
public:
  std::string text;

  void spell(ValueSpan values) {
    for (const Value* value : values) text += format(" %{}", numbers.try_emplace(value, numbers.size()).first->second);
    text += ";";
  }

  void spell(const Inst& step) {
    walk(step, [&](const Inst& inst) {
      text += spelling(inst.op);
      for (int part : isAccess(inst) ? Access(inst).path : op::Path()) text += format(".{}", part);
      spell(inst.operands);
      spell(inst.results);
    });
  }

private:
  std::unordered_map<const Value*, size_t> numbers;
};

class OverlapMerger {
public:
  OverlapMerger(Differentiator& differentiator, Function& function, const Activity& activity)
      : differentiator(differentiator), function(function), activity(activity) {}

  bool run() {
    std::unordered_map<const Inst*, std::vector<Overlap>> found;
    walk(function, [&](const Inst& inst) {
      if (std::vector<Overlap> overlaps = findOverlaps(inst); !overlaps.empty()) found[&inst] = overlaps;
    });
    if (found.empty()) return false;
    Rewriter rewriter(function);
    rewriter.run([&](Builder& builder, Inst& inst) {
      auto overlaps = found.find(&inst);
      if (overlaps == found.end()) return true;
      Values results = areRowsOfOnePair(overlaps->second) ? mergeIfEqual(builder, inst, overlaps->second)
                                                          : mergeRoots(builder, inst, overlaps->second);
      for (Value* result : inst.results) results[result->index]->name = result->name;
      rewriter.replace(inst.results, results);
      return false;
    });
    return true;
  }

private:
  /// Two arguments, by their positions, and a place of each.
  struct Overlap {
    int first, second;
    Place firstPlace, secondPlace;
  };

  std::vector<Overlap> findOverlaps(const Inst& inst) {
    bool lends = inst.op == Op::Apply || inst.op == Op::ParallelMap;
    const Function* callee = lends && activity.isActive(inst) ? Call(inst).direct() : nullptr;
    if (!callee || isOpaque(*callee)) return {};
    Indices lent = activity.activeArguments(inst);
    std::erase_if(lent, [&](int position) { return !takesAccumulator(callee->parameters[position]); });
    if (lent.size() < 2) return {};
    if (!facts) facts.emplace(function, /*returnConsumes=*/true);

    std::unordered_map<const Value*, std::vector<std::pair<int, Place>>> placesByRoot;
    std::vector<Overlap> overlaps;
    for (int position : lent)
      for (const Place& place : facts->placesOf(Call(inst).arguments[position])) {
        auto& earlier = placesByRoot[place.root];
        for (const auto& [otherPosition, other] : earlier)
          if (otherPosition != position && place.mayOverlap(other))
            overlaps.push_back({otherPosition, position, other, place});
        earlier.emplace_back(position, place);
      }
    if (!areRowsOfOnePair(overlaps))
      std::erase_if(overlaps, [](const Overlap& overlap) {
        return std::max(overlap.firstPlace.subscripts.size(), overlap.secondPlace.subscripts.size()) > mostSubscripts;
      });
    return overlaps;
  }

  /// Whether the arrays of each overlap are the same if two lists of subscripts are equal, and else all apart. So it is
  /// for `f(a[i], a[j])`, however many arrays an element holds.
  static bool areRowsOfOnePair(const std::vector<Overlap>& overlaps) {
    return std::ranges::all_of(overlaps, [&](const Overlap& overlap) {
      const auto& [first, second, one, other] = overlap;
      return !one.guard && !other.guard && one.path == other.path &&
             one.subscripts == overlaps.front().firstPlace.subscripts &&
             other.subscripts == overlaps.front().secondPlace.subscripts;
    });
  }

  static Indices positionsIn(const std::vector<Overlap>& overlaps) {
    std::set<int> positions;
    for (const Overlap& overlap : overlaps) positions.insert({overlap.first, overlap.second});
    return {positions.begin(), positions.end()};
  }

  Values mergeIfEqual(Builder& builder, const Inst& inst, const std::vector<Overlap>& overlaps) {
    Call call(inst);
    Values arguments = toValues(call.arguments);
    for (const Overlap& overlap : overlaps) arguments[overlap.second] = arguments[overlap.first];
    auto merged = [&](Builder& inner) {
      return callCopy(inner, inst, arguments, positionsIn(overlaps), [](const Value*) { return false; });
    };
    const Values& ones = overlaps.front().firstPlace.subscripts;
    const Values& others = overlaps.front().secondPlace.subscripts;
    if (ones == others) return merged(builder);
    Value* areEqual = builder.boolean(true);
    for (size_t i = 0; i < ones.size(); ++i)
      areEqual = builder.binary(Op::And, areEqual, builder.compare(Op::Equal, ones[i], others[i]));
    return builder.ifThenElse(areEqual, merged,
                              [&](Builder& inner) { return inner.create(inst, typesOf(inst.results))->results; });
  }

  Values mergeRoots(Builder& builder, const Inst& inst, const std::vector<Overlap>& overlaps) {
    return callCopy(builder, inst, toValues(Call(inst).arguments), positionsIn(overlaps),
                    [&](const Value* value) { return facts->isView(value); });
  }

  /// Calls a copy that takes the `merged` arguments once each, or what they are made from where `isMade` holds.
  Values callCopy(Builder& builder, const Inst& inst, const Values& arguments, const Indices& merged,
                  FunctionRef<bool(const Value*)> isMade) {
    Function& callee = *Call(inst).direct();
    Values parts = pick(arguments, merged);
    Recipe recipe(parts, isMade);
    Indices others = positionsWhere(arguments.size(), [&](size_t i) { return !contains(merged, i); });

    Speller speller;
    for (int position : merged) speller.text += format("{} ", position);
    for (const Value* input : recipe.inputs) speller.text += input->type.str();
    speller.spell(recipe.inputs);
    for (const Inst* step : recipe.steps) speller.spell(*step);
    speller.spell(parts);

    Function*& copy = differentiator.mergedCopies[{&callee, speller.text}];
    if (!copy) {
      std::vector<Parameter> parameters;
      for (int position : others) parameters.push_back(callee.parameters[position]);
      for (const Value* input : recipe.inputs) parameters.push_back({input->type});
      Type type = Type::function(FunctionKind::Thin, parameters, callee.results);
      copy = &differentiator.createFunction(callee.name + ".$merged", type, callee);
      fillCopy(*copy, callee, recipe, arguments, others);
    }
    Operation call = withCallee(inst, builder.functionRef(*copy), joined(pick(arguments, others), recipe.inputs));
    return builder.create(std::move(call), typesOf(inst.results))->results;
  }

  void fillCopy(Function& copy, Function& callee, const Recipe& recipe, const Values& passed, const Indices& others) {
    differentiator.settleQueries(callee);
    copy.recompute = callee.recompute;
    copy.neverInline = callee.neverInline;
    Builder builder(copy, copy.entry(), callee.location);
    ValueSpan given = copy.entry().arguments;
    Cloner views;
    recipe.emit(builder, views, given.subspan(others.size()));
    Values arguments = views.mapped(passed);
    for (size_t i = 0; i < others.size(); ++i) arguments[others[i]] = given[i];
    for (Value* parameter : callee.entry().arguments) arguments[parameter->index]->name = parameter->name;
    builder.returnValues(Cloner().cloneBody(builder, callee.entry(), arguments));
  }

  Differentiator& differentiator;
  Function& function;
  const Activity& activity;
  /// Made when the first call with two arrays is met.
  std::optional<BodyFacts> facts;
};

} // namespace

bool mergeOverlappingArrays(Differentiator& differentiator, Function& function, const Activity& activity) {
  return OverlapMerger(differentiator, function, activity).run();
}

} // namespace talus::autodiff
