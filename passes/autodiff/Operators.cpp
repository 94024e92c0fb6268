#include "passes/autodiff/Operators.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/KeptTapes.h"
#include "passes/autodiff/LinearOperators.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(TaylorOrderUnknown, "the order must be a literal from 0 to {}");
TALUS_DIAGNOSTIC(ConvertsUnknownFunction, "only a function whose code is known here can become '@differentiable'; give "
                                          "it that type where it is made");

namespace {

constexpr int64_t maxTaylorOrder = 64;

bool isZero(const Value* seed) { return seed->definedBy(Op::Default) || realConstant(seed) == 0.0; }

/// The results, among `wanted`, that depend on one of the parameters.
Indices dependentResults(Differentiator& differentiator, Function& callee, const Indices& parameters,
                         FunctionRef<bool(size_t)> wanted) {
  differentiator.settleQueries(callee);
  return positionsWhere(callee.results.size(), [&](size_t result) {
    return callee.results[result].holdsFloats() && wanted(result) &&
           std::ranges::any_of(parameters, [&](int parameter) {
             return differentiator.dependences.depends(callee, result, parameter);
           });
  });
}

/// The parameters that the operator is taken by, without those that hold no floating-point number.
Indices floatParameters(const Call& call) {
  Indices parameters = call.wrt;
  std::erase_if(parameters, [&](int position) { return !call.arguments[position]->type.holdsFloats(); });
  return parameters;
}

/// Of a `jvp` or a `taylor_series`.
unsigned orderOf(const Inst& inst) {
  if (auto jvp = inst.match<op::Jvp>()) return jvp->order;
  std::optional<int64_t> order = integerConstant(inst.as<op::TaylorSeries>().order);
  if (!order || *order < 0 || *order > maxTaylorOrder)
    throw Obstacle(inst.location, TaylorOrderUnknown, maxTaylorOrder);
  return static_cast<unsigned>(*order);
}

Values lowerTangentsOnly(Differentiator& differentiator, Builder& builder, Function& callee, const Selection& selection,
                         const Values& arguments) {
  Values results;
  for (Type type : callee.results) results.push_back(builder.defaultOf(type));
  return joined(results, builder.call(differentiator.tangentsOnly(callee, selection), arguments));
}

/// Lowers a `jvp` or a `taylor_series`, which differ in how they arrange the coefficients.
Values lowerForward(Differentiator& differentiator, Builder& builder, const Inst& inst,
                    const std::vector<bool>& unused) {
  Call call(inst);
  Function& callee = *call.direct();
  unsigned order = orderOf(inst);
  Selection selection{floatParameters(call), {}};
  selection.results = dependentResults(differentiator, callee, selection.parameters, [](size_t) { return true; });
  Values arguments = toValues(call.arguments);
  Function* target = &callee;
  if (order > 0 && !selection.results.empty()) {
    for (int position : selection.parameters) arguments.push_back(call.tangents[placeOf(call.wrt, position)]);
    if (wantsTangentsOnly(inst, unused, differentiator.effects))
      return lowerTangentsOnly(differentiator, builder, callee, selection, arguments);
    target = &differentiator.jvp(callee, selection, {.order = order, .summed = order == 2 && inst.has(Summed)});
  }
  Values outputs = builder.call(*target, arguments);
  size_t count = callee.results.size();
  auto coefficient = [&](size_t result, size_t j) {
    if (!contains(selection.results, result)) return differentiator.tangents.zeroLike(builder, outputs[result]);
    return outputs[count + placeOf(selection.results, static_cast<int>(result)) * order + j];
  };
  Values results = slice(outputs, 0, count);
  if (inst.op == Op::Jvp) {
    for (size_t j = 0; j < order; ++j)
      for (size_t result = 0; result < count; ++result) results.push_back(coefficient(result, j));
    return results;
  }
  for (size_t result = 0; result < count; ++result) {
    Values series;
    for (size_t j = 0; j < order; ++j) series.push_back(coefficient(result, j));
    results.push_back(builder.value(op::ArrayLiteral{series}, Type::array(callee.results[result])));
  }
  return results;
}

Values lowerTrace(Differentiator& differentiator, Builder& builder, const Inst& inst) {
  Call call(inst);
  Function& callee = *call.direct();
  Selection selection{floatParameters(call), {}};
  selection.results = dependentResults(differentiator, callee, selection.parameters, [](size_t) { return true; });
  Values arguments = toValues(call.arguments);
  for (int position : selection.parameters) arguments.push_back(call.tangents[placeOf(call.wrt, position)]);
  Values outputs = builder.call(differentiator.trace(callee, selection), arguments);
  Values nodes;
  for (size_t i = 0, next = callee.results.size(); i < callee.results.size(); ++i)
    nodes.push_back(contains(selection.results, i) ? outputs[next++]
                                                   : differentiator.tangents.zeroLike(builder, outputs[i]));
  return nodes;
}

Values lowerVjp(Differentiator& differentiator, Builder& builder, const Inst& inst, const std::vector<bool>& unused) {
  Call call(inst);
  Function& callee = *call.direct();
  size_t count = callee.results.size();
  Selection selection{floatParameters(call), seededResults(differentiator, inst)};
  Indices used = selection.parameters;
  std::erase_if(used, [&](int position) { return !unused.empty() && unused[count + placeOf(call.wrt, position)]; });
  // Unused adjoints are left out. If none is used, all stay, so that an impossible derivative is still an error.
  if (!used.empty()) selection.parameters = used;

  std::vector<Value*> zeros(call.arguments.size());
  for (int position : call.wrt) zeros[position] = differentiator.tangents.zeroLike(builder, call.arguments[position]);
  Values arguments = joined(call.arguments, pick(call.tangents, selection.results));
  for (int position : selection.parameters)
    if (takesAccumulator(callee.parameters[position])) arguments.push_back(zeros[position]);
  Values outputs = builder.call(differentiator.bothSweeps(callee, selection), arguments);
  Values results = slice(outputs, 0, count);
  for (int position : call.wrt)
    results.push_back(contains(selection.parameters, position)
                          ? outputs[count + placeOf(selection.parameters, position)]
                          : zeros[position]);
  return results;
}

/// A tape serves all seeds, so it is made for all the results.
Values lowerTaped(Differentiator& differentiator, Builder& builder, const Inst& inst, const std::vector<bool>& unused) {
  Call call(inst);
  Selection selection{floatParameters(call), {}};
  selection.results =
      dependentResults(differentiator, *call.direct(), selection.parameters, [](size_t) { return true; });
  if (inst.op == Op::TapedApply) {
    bool isNeeded = (unused.empty() || !unused.back()) && keepsTape(differentiator, inst, selection);
    return isNeeded ? lowerTapedApply(differentiator, builder, inst, selection)
                    : emitWithoutTape(differentiator, builder, inst);
  }
  if (!inst.as<op::TapedVjp>().tape->definedBy(Op::Default) && keepsTape(differentiator, inst, selection))
    return lowerTapedVjp(differentiator, builder, inst, selection);
  size_t count = call.direct()->results.size();
  std::vector<bool> unusedOfVjp = unused;
  if (!unused.empty()) unusedOfVjp.insert(unusedOfVjp.begin(), count, true);
  return rerunFor(differentiator, builder, inst,
                  [&] { return slice(lowerVjp(differentiator, builder, inst, unusedOfVjp), count); });
}

/// The derivative of a closure's code, wrapped so that the captures come last, where `closure` binds them. If a rule
/// on the way does not serve this mode, the wrapper stops the program when it is called.
Function& derivativeOfClosure(Differentiator& differentiator, Function& code, Type closure, DerivativeKind kind) {
  Selection selection = withStandardOmissions(closure, selectAll(closure), kind);
  Type type = kind == DerivativeKind::Jvp ? jvpType(closure, selection) : vjpType(closure, selection);
  size_t own = closure.parameters().size();
  std::vector<Parameter> parameters = type.parameters();
  parameters.insert(parameters.end(), code.parameters.begin() + static_cast<ptrdiff_t>(own), code.parameters.end());
  std::string name = code.name + (kind == DerivativeKind::Jvp ? ".$value_jvp" : ".$value_vjp");

  Function* derivative = nullptr;
  try {
    differentiator.transaction([&] {
      derivative = kind == DerivativeKind::Jvp ? &differentiator.jvp(code, selection)
                                               : differentiator.vjp(code, selection).forward;
      return std::vector{derivative};
    });
  } catch (const Obstacle& obstacle) {
    if (!obstacle.isMissingMode) throw;
    derivative = nullptr;
  }
  Function& wrapper =
      differentiator.createFunction(name, Type::function(FunctionKind::Thin, parameters, type.results()), code);
  Builder builder(wrapper, wrapper.entry());
  ValueSpan given = wrapper.entry().arguments;
  size_t firstCapture = type.parameters().size();
  Values results;
  if (derivative) {
    results = builder.call(*derivative, joined(joined(given.first(own), given.subspan(firstCapture)),
                                               given.subspan(own, firstCapture - own)));
  } else {
    builder.check(builder.boolean(false), "this function value has a rule that does not serve this mode");
    for (Type result : type.results()) results.push_back(builder.defaultOf(result));
  }
  builder.returnValues(results);
  return wrapper;
}

Values lowerBundle(Differentiator& differentiator, Builder& builder, const Inst& inst) {
  Value* original = inst.as<op::MakeDifferentiable>().original;
  auto closure = original->match<op::Closure>();
  Function* code = closure ? directFunction(closure->code) : nullptr;
  if (!code) throw Obstacle(inst.location, ConvertsUnknownFunction);
  auto member = [&](DerivativeKind kind) {
    Function& derivative = derivativeOfClosure(differentiator, *code, original->type, kind);
    return builder.closure(builder.functionRef(derivative), closure->captures);
  };
  op::DifferentiableFunction bundle{original, member(DerivativeKind::Jvp), member(DerivativeKind::Vjp)};
  return {builder.value(bundle, inst.result()->type)};
}

} // namespace

bool isOperator(const Inst& inst) { return mayRunRules(inst.op) || inst.op == Op::MakeDifferentiable; }

Indices seededResults(Differentiator& differentiator, const Inst& vjp) {
  Call call(vjp);
  return dependentResults(differentiator, *call.direct(), floatParameters(call),
                          [&](size_t result) { return !isZero(call.tangents[result]); });
}

Operation withDirectCallee(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst) {
  Call call(inst);
  // The whole bundle is passed rather than one member, so that the derivatives in it can be found.
  auto extract = call.callee->match<op::DifferentiableFunctionExtract>();
  Value* passed = extract ? extract->bundle.value : call.callee;
  std::vector<Parameter> parameters = call.callee->type.parameters();
  parameters.push_back({passed->type});
  Type type = Type::function(FunctionKind::Thin, parameters, call.callee->type.results());
  Function*& caller =
      differentiator.indirectCallers[{type.identity(), extract ? std::optional(extract->member) : std::nullopt}];
  if (!caller) {
    caller = &differentiator.createFunction(parent.name + ".$call", type, Function({}));
    Builder body(*caller, caller->entry());
    Value* callee = caller->entry().arguments.back();
    if (extract) callee = body.value(op::DifferentiableFunctionExtract{callee, extract->member}, call.callee->type);
    body.returnValues(body.apply(callee, ValueSpan(caller->entry().arguments).first(call.arguments.size())));
  }
  return withCallee(inst, builder.functionRef(*caller), joined(call.arguments, {&passed, 1}));
}

Values lowerOperator(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst,
                     const std::vector<bool>& unused) {
  if (inst.op == Op::MakeDifferentiable) return lowerBundle(differentiator, builder, inst);
  if (!Call(inst).direct()) {
    Inst direct = inst;
    direct.become(withDirectCallee(differentiator, builder, parent, inst));
    return lowerOperator(differentiator, builder, parent, direct, unused);
  }
  return throughCall(inst, *Call(inst).direct(), [&] {
    if (inst.op == Op::Trace) return lowerTrace(differentiator, builder, inst);
    if (isTaped(inst)) return lowerTaped(differentiator, builder, inst, unused);
    return inst.op == Op::Vjp ? lowerVjp(differentiator, builder, inst, unused)
                              : lowerForward(differentiator, builder, inst, unused);
  });
}

std::vector<Function*> derivativesFor(Differentiator& differentiator, const Function& parent, const Inst& inst,
                                      const UnusedResults& unused) {
  // The operator is lowered into a draft, as its own function may still be differentiated.
  Function draft({});
  Builder builder(draft, draft.createEntry(), inst.location);
  lowerOperator(differentiator, builder, parent, inst, unused.of(inst));
  return referencedFunctions(draft);
}

std::vector<Function*> functionsUsedBy(const Inst& inst) {
  std::vector<Function*> used;
  if (inst.op == Op::CanDifferentiate) return used;
  for (Value* operand : inst.operands)
    if (Function* function = directFunction(operand)) used.push_back(function);
  return used;
}

bool UnusedResults::all(const Inst& inst) const {
  return std::ranges::none_of(inst.results, [&](Value* result) { return uses.lookup(result) > 0; });
}

std::vector<bool> UnusedResults::of(const Inst& inst) const {
  std::vector<bool> unused;
  unused.reserve(inst.results.size());
  for (Value* result : inst.results) unused.push_back(uses.lookup(result) == 0);
  return unused;
}

} // namespace talus::autodiff
