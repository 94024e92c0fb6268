#include "passes/autodiff/Rules.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/autodiff/Positions.h"
#include "passes/opt/FunctionPasses.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(RuleCoversOtherParameters, "{} reaches a parameter that no rule for '{}' covers; add it to the rule's "
                                            "'wrt:', or leave it out with 'withoutDerivative(at:)'");
TALUS_DIAGNOSTIC(RuleServesOneMode, "the rule for '{}' is not visibly linear, so it does not serve {} mode; add a rule "
                                    "that returns a '{}'");

namespace {

/// Whether the rule's closure is linear in its argument. The test runs on a function that calls the rule and then the
/// closure, so it covers each closure that the rule may return.
bool isLinearRule(Differentiator& differentiator, const Rule& rule) {
  Function& thunk = *rule.thunk;
  Type closure = thunk.results.back();
  FunctionHeader header{.name = thunk.name + ".$linear", .parameters = thunk.parameters, .results = closure.results()};
  header.parameters.insert(header.parameters.end(), closure.parameters().begin(), closure.parameters().end());
  Function probe(header);
  Builder builder(probe, probe.createEntry());
  ValueSpan arguments = probe.entry().arguments;
  size_t first = thunk.parameters.size();
  Value* linear = inlineBody(builder, thunk, arguments.first(first)).back();
  builder.returnValues(builder.apply(linear, arguments.subspan(first)));
  resolveClosuresIn(differentiator.module, probe);
  Indices seeds = floatPositions(closure.parameters());
  for (int& position : seeds) position += static_cast<int>(first);
  return isVisiblyLinear(probe, seeds);
}

/// Of the rules that cover the active arguments, prefers one of the wanted mode, and then the narrowest.
const Rule& chooseRule(Differentiator& differentiator, const Inst& call, const Indices& active, DerivativeKind mode) {
  const Function& callee = *Call(call).direct();
  std::vector<const Rule*> covering;
  for (const Rule& rule : callee.rules)
    if (covers(selectSource(callee, rule.parameters).parameters, active)) covering.push_back(&rule);
  std::ranges::sort(covering, {},
                    [&](const Rule* rule) { return std::tuple(rule->kind != mode, rule->parameters.size(), rule); });
  for (const Rule* rule : covering)
    if (rule->kind == mode || isLinearRule(differentiator, *rule)) return *rule;
  if (covering.empty()) {
    Indices first = selectSource(callee, callee.rules.front().parameters).parameters;
    int uncovered = *std::ranges::find_if(active, [&](int position) { return !contains(first, position); });
    throw Obstacle(call.location, RuleCoversOtherParameters, describe(*Call(call).arguments[uncovered]),
                   callee.sourceName);
  }
  bool isForward = mode == DerivativeKind::Jvp;
  Obstacle obstacle(call.location, RuleServesOneMode, callee.sourceName, isForward ? "forward" : "reverse",
                    isForward ? "differential" : "pullback");
  obstacle.isMissingMode = true;
  throw Obstacle(obstacle);
}

} // namespace

Values expandRule(Differentiator& differentiator, Builder& builder, const Inst& call, const Indices& activeArguments,
                  DerivativeKind mode) {
  const Rule& rule = chooseRule(differentiator, call, activeArguments, mode);
  const Function& callee = *Call(call).direct();
  ValueSpan arguments = Call(call).arguments;
  differentiator.settleQueries(*rule.thunk);
  Values values = inlineBody(builder, *rule.thunk, arguments);
  Value* closure = values.back();
  values.pop_back();
  Values covered;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (contains(rule.parameters, sourceParameterOf(callee, i))) covered.push_back(arguments[i]);
  // The library's rules, which are for factorizations, do not promise that a zero tangent stays zero at an infinite or
  // NaN slope. So their closures are just called.
  bool isLinear = !rule.thunk->isLibrary && isLinearRule(differentiator, rule);
  Operation use(op::WithRule{closure, values, covered, rule.kind}, isLinear ? Linear : 0);
  return builder.create(std::move(use), typesOf(values))->results;
}

Values applyRule(Builder& builder, const Inst& use, Value* closure, ValueSpan tangents) {
  if (!use.has(Linear)) return builder.apply(closure, tangents);
  std::vector<Type> results = closure->type.results();
  std::vector<Type> types = results;
  types.insert(types.end(), results.begin(), results.end());
  Indices all = allPositions(tangents.size());
  Inst* jvp =
      builder.create(op::Jvp{.callee = closure, .arguments = tangents, .tangents = tangents, .wrt = all}, types);
  return slice(jvp->results, results.size());
}

Values applyTranspose(Builder& builder, Value* closure, ValueSpan zeros, ValueSpan tangents) {
  std::vector<Type> types = closure->type.results();
  for (Value* zero : zeros) types.push_back(zero->type);
  Indices all = allPositions(zeros.size());
  Inst* vjp = builder.create(op::Vjp{.callee = closure, .arguments = zeros, .seeds = tangents, .wrt = all}, types);
  return slice(vjp->results, tangents.size());
}

} // namespace talus::autodiff
