#include "passes/autodiff/Rules.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/autodiff/Forward.h"
#include "passes/autodiff/LinearCalls.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(
    RuleCoversOtherParameters,
    "{} reaches a parameter that no rule for '{}' covers; pass it, outside any closure, as a "
    "'Differentiable' parameter that is in the rule's 'wrt:', or leave it out with 'withoutDerivative(at:)'");
TALUS_DIAGNOSTIC(RuleServesOneMode, "the rule for '{}' is not visibly linear, so it does not serve {} mode; add a rule "
                                    "that returns a '{}'");
TALUS_DIAGNOSTIC(ArgumentGoesThroughCall, "the closure's argument goes through this call of '{}'");
TALUS_DIAGNOSTIC(OperationIsNotLinear, "this operation is not linear in the closure's argument");
TALUS_DIAGNOSTIC(OperationHasOffset, "this mixes the closure's argument with a value that does not depend on it");
TALUS_DIAGNOSTIC(OperationTestsArgument, "this tests a value that depends on the closure's argument; an iteration that "
                                         "converges to something linear needs a function and a rule of its own");
TALUS_DIAGNOSTIC(OperationIsHidden, "this passes the closure's argument to {}, whose code is not known here");
TALUS_DIAGNOSTIC(OperationHasVaryingSlope, "this call is not linear in the closure's argument, since the slopes that "
                                           "its rule gives depend on that");
TALUS_DIAGNOSTIC(OperationHasNoPullback, "the differential of {} leads back to that function, so only a rule that "
                                         "returns a 'pullback' can give the transpose of this call");
TALUS_DIAGNOSTIC(ClosureGivesConstant, "this rule's closure gives a value that is not zero when its argument is");

namespace {

const DiagnosticKind& messageFor(Fault::Reason reason) {
  switch (reason) {
  case Fault::Offset: return OperationHasOffset;
  case Fault::Test: return OperationTestsArgument;
  case Fault::HiddenCode: return OperationIsHidden;
  case Fault::VaryingSlope: return OperationHasVaryingSlope;
  case Fault::NoPullback: return OperationHasNoPullback;
  case Fault::ConstantResult: return ClosureGivesConstant;
  case Fault::Inherited:
  case Fault::Nonlinear: break;
  }
  return OperationIsNotLinear;
}

/// The notes that lead from the rule's closure to the operation that is not linear.
std::vector<Diagnostic> explain(const Fault& fault, const Rule& rule) {
  std::vector<Diagnostic> notes;
  auto add = [&](Location at, const DiagnosticKind& kind, std::string_view subject) {
    notes.insert(notes.begin(), {Severity::Note, at, kind.name, format(kind.pattern, subject)});
  };
  Location at = fault.location ? fault.location : rule.thunk->location;
  if (!at) return notes;
  bool isNamed = fault.callee && !fault.callee->isLibrary;
  add(at, messageFor(fault.reason), isNamed ? describe(*fault.callee) : "a function");
  for (; at.caller(); at = at.caller())
    if (!at.inlinedFunction().empty() && at.caller().str() != rule.thunk->location.str())
      add(at.caller(), ArgumentGoesThroughCall, at.inlinedFunction());
  return notes;
}

const Rule& chooseRule(Differentiator& differentiator, const Inst& call, const Indices& active, DerivativeKind mode) {
  const Function& callee = *Call(call).direct();
  std::vector<const Rule*> covering = rulesCovering(callee, active, mode);
  for (const Rule* rule : covering)
    if (rule->kind == mode || !differentiator.linearity.of(*rule).fault) return *rule;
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
  if (std::optional<Fault> fault = differentiator.linearity.of(*covering.front()).fault)
    obstacle.details = explain(*fault, *covering.front());
  throw Obstacle(obstacle);
}

/// If the rule's closure passes its argument back to the function, as a solver's does, the parameters that take it.
std::optional<Indices> ownLinearParameters(const Rule& rule, const Verdict& verdict) {
  auto own = std::ranges::find(verdict.calls, rule.thunk, &LinearCall::rule);
  return own == verdict.calls.end() || verdict.fault ? std::nullopt : std::optional(own->parameters);
}

/// Inlines the thunk, and makes its calls of the function that it is a rule for exact at zero.
Values inlineExactAtZero(Differentiator& differentiator, Builder& builder, const Function& thunk, const Indices& linear,
                         ValueSpan arguments) {
  Function copy{FunctionHeader(thunk)};
  adoptBody(copy, thunk.entry());
  walk(copy, [&](Inst& inst) {
    Function* named = inst.op == Op::FunctionRef ? inst.namedFunction() : nullptr;
    if (named && std::ranges::count(named->rules, &thunk, &Rule::thunk) > 0)
      inst.become(op::FunctionRef{&exactAtZero(differentiator, *named, linear)});
  });
  return inlineBody(builder, copy, arguments);
}

} // namespace

std::vector<const Rule*> rulesCovering(const Function& function, const Indices& parameters, DerivativeKind mode) {
  std::vector<const Rule*> covering;
  for (const Rule& rule : function.rules)
    if (covers(selectSource(function, rule.parameters).parameters, parameters)) covering.push_back(&rule);
  std::ranges::sort(covering, {},
                    [&](const Rule* rule) { return std::tuple(rule->kind != mode, rule->parameters.size(), rule); });
  return covering;
}

Indices coveredParameters(const Function& function, const Rule& rule) {
  return positionsWhere(function.parameters.size(),
                        [&](size_t i) { return contains(rule.parameters, sourceParameterOf(function, i)); });
}

Values expandRule(Differentiator& differentiator, Builder& builder, const Inst& call, const Indices& activeArguments,
                  DerivativeKind mode) {
  const Rule& rule = chooseRule(differentiator, call, activeArguments, mode);
  Function& callee = *Call(call).direct();
  ValueSpan arguments = Call(call).arguments;
  differentiator.settleQueries(*rule.thunk);
  // The library's rules, which are for factorizations, do not promise that a zero tangent stays zero at an infinite or
  // NaN slope. So their closures are just called.
  Verdict verdict = rule.thunk->isLibrary ? Verdict{Fault()} : differentiator.linearity.of(rule);
  std::optional<Indices> linear = ownLinearParameters(rule, verdict);

  // A linear function is its own differential. Transposing the pullback instead would never end at the second order,
  // since the reverse of that transpose needs the JVP of the pullback, which calls this function.
  if (linear && rule.kind == DerivativeKind::Vjp && mode == DerivativeKind::Jvp && covers(*linear, activeArguments)) {
    Function& exact = exactAtZero(differentiator, callee, *linear);
    Values values = builder.call(exact, arguments);
    Value* differential = bindAllButLinear(differentiator, builder, exact, *linear, arguments);
    return builder.create(op::WithRule{differential, values, pick(arguments, *linear), mode}, typesOf(values))->results;
  }

  Values values = linear ? inlineExactAtZero(differentiator, builder, *rule.thunk, *linear, arguments)
                         : inlineBody(builder, *rule.thunk, arguments);
  Value* closure = values.back();
  values.pop_back();
  bool callsUsersRule =
      std::ranges::any_of(verdict.calls, [](const LinearCall& inner) { return !inner.rule->isLibrary; });
  if (!verdict.fault && callsUsersRule && rule.kind == DerivativeKind::Vjp && mode == rule.kind)
    closure = pullbackExactAtZero(differentiator, builder, *rule.thunk, closure);
  // As its own JVP, a closure would run each solver in it twice.
  bool runsAsJvp = !verdict.fault && verdict.calls.empty();
  Values covered = pick(arguments, coveredParameters(callee, rule));
  Operation use(op::WithRule{closure, values, covered, rule.kind}, runsAsJvp ? Linear : 0);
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
