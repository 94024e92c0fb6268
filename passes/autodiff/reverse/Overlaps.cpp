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

bool hasCountedLoop(const Function& function) {
  bool found = false;
  walk(function, [&](const Inst& inst) { found |= inst.op == Op::For || inst.op == Op::MatrixProduct; });
  return found;
}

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
    std::unordered_map<const Inst*, Indices> overlapping;
    walk(function, [&](const Inst& inst) {
      if (Indices positions = findOverlaps(inst); !positions.empty()) overlapping[&inst] = positions;
    });
    if (overlapping.empty()) return false;
    Rewriter(function).run([&](Builder& builder, Inst& inst) {
      if (auto found = overlapping.find(&inst); found != overlapping.end()) merge(builder, inst, found->second);
      return true;
    });
    return true;
  }

private:
  /// The positions of the arguments that are worth merging.
  Indices findOverlaps(const Inst& inst) {
    bool lends = inst.op == Op::Apply || inst.op == Op::ParallelMap;
    const Function* callee = lends && activity.isActive(inst) ? Call(inst).direct() : nullptr;
    if (!callee || isOpaque(*callee)) return {};
    Indices lent = activity.activeArguments(inst);
    std::erase_if(lent, [&](int position) { return !takesAccumulator(callee->parameters[position]); });
    if (lent.size() < 2) return {};
    if (!facts) facts.emplace(function, /*returnConsumes=*/true);

    std::unordered_map<const Value*, std::vector<std::pair<int, Place>>> placesByRoot;
    std::set<int> positions;
    for (int position : lent)
      for (const Place& place : facts->placesOf(Call(inst).arguments[position])) {
        auto& earlier = placesByRoot[place.root];
        for (const auto& [otherPosition, other] : earlier)
          if (otherPosition != position && isWorthMerging(place, other, *callee))
            positions.insert({otherPosition, position});
        earlier.emplace_back(position, place);
      }
    return {positions.begin(), positions.end()};
  }

  /// Two rows are mostly distinct, and `Adjoints::Loans` then lends both. A callee that loops over them runs faster
  /// that way, and can afford a zero row when they are one.
  static bool isWorthMerging(const Place& place, const Place& other, const Function& callee) {
    if (!place.mayOverlap(other) || std::max(place.subscripts.size(), other.subscripts.size()) > mostSubscripts)
      return false;
    return place.path != other.path || place.subscripts == other.subscripts || !hasCountedLoop(callee);
  }

  void merge(Builder& builder, Inst& inst, const Indices& merged) {
    Function& callee = *Call(inst).direct();
    Values arguments = toValues(Call(inst).arguments);
    Values parts = pick(arguments, merged);
    Recipe recipe(parts, [&](const Value* value) { return facts->isView(value); });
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
    inst.become(withCallee(inst, builder.functionRef(*copy), joined(pick(arguments, others), recipe.inputs)));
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
