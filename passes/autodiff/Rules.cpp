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

constexpr std::string_view linearMark = "linear";

/// Tests the rule's closure as a function of its own argument, whichever closure the rule returns.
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
  Values results = inlineBody(builder, *rule.thunk, arguments);
  Values operands{results.back()};
  results.pop_back();
  append(operands, results);
  for (size_t i = 0; i < arguments.size(); ++i)
    if (contains(rule.parameters, sourceParameterOf(callee, i))) operands.push_back(arguments[i]);
  Attributes attributes{.integer = static_cast<int64_t>(rule.kind)};
  // The library's rules, which have no location, are for factorizations, and promise nothing about NaN.
  if (callee.location && isLinearRule(differentiator, rule)) attributes.text = linearMark;
  return builder.create(Op::WithRule, operands, typesOf(results), attributes)->results;
}

Values applyRule(Builder& builder, const Inst& use, Value* closure, ValueSpan tangents) {
  if (use.attributes.text != linearMark) return builder.apply(closure, tangents);
  std::vector<Type> results = closure->type.results();
  std::vector<Type> types = results;
  types.insert(types.end(), results.begin(), results.end());
  Inst* mapped = builder.create(Op::Jvp, joined(joined({&closure, 1}, tangents), tangents), types,
                                {.indices = withRange({}, 0, tangents.size())});
  return slice(mapped->results, results.size());
}

Values applyTranspose(Builder& builder, Value* closure, ValueSpan zeros, ValueSpan tangents) {
  std::vector<Type> types = closure->type.results();
  for (Value* zero : zeros) types.push_back(zero->type);
  Inst* transposed = builder.create(Op::Vjp, joined(joined({&closure, 1}, zeros), tangents), types,
                                    {.indices = withRange({}, 0, zeros.size())});
  return slice(transposed->results, tangents.size());
}

} // namespace talus::autodiff
