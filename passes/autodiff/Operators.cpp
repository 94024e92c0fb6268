#include "passes/autodiff/Operators.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/autodiff/Callees.h"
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

Indices floatParameters(const Inst& inst) {
  Indices parameters = inst.attributes.indices;
  std::erase_if(parameters, [&](int position) { return !Call(inst).arguments[position]->type.holdsFloats(); });
  return parameters;
}

unsigned orderOf(const Inst& jvp) {
  if (jvp.attributes.text.empty()) return static_cast<unsigned>(std::max<int64_t>(jvp.attributes.integer, 1));
  std::optional<int64_t> order = integerConstant(jvp.operands.back());
  if (!order || *order < 0 || *order > maxTaylorOrder) throw Obstacle(jvp.location, TaylorOrderUnknown, maxTaylorOrder);
  return static_cast<unsigned>(*order);
}

Values lowerJvp(Differentiator& differentiator, Builder& builder, const Inst& inst) {
  Call call(inst);
  Function& callee = *call.direct();
  unsigned order = orderOf(inst);
  Selection selection{floatParameters(inst), {}};
  selection.results = dependentResults(differentiator, callee, selection.parameters, [](size_t) { return true; });
  Values arguments = toValues(call.arguments);
  Function* target = &callee;
  if (order > 0 && !selection.results.empty()) {
    for (int position : selection.parameters)
      arguments.push_back(call.tangents[placeOf(inst.attributes.indices, position)]);
    target = &differentiator.jvp(callee, selection, {.order = order, .summed = order == 2 && inst.has(Summed)});
  }
  Values outputs = builder.call(*target, arguments);
  size_t count = callee.results.size();
  auto coefficient = [&](size_t result, size_t j) {
    if (!contains(selection.results, result)) return differentiator.tangents.zeroLike(builder, outputs[result]);
    return outputs[count + placeOf(selection.results, static_cast<int>(result)) * order + j];
  };
  Values results = slice(outputs, 0, count);
  if (inst.attributes.text.empty()) {
    for (size_t j = 0; j < order; ++j)
      for (size_t result = 0; result < count; ++result) results.push_back(coefficient(result, j));
    return results;
  }
  for (size_t result = 0; result < count; ++result) {
    Values series;
    for (size_t j = 0; j < order; ++j) series.push_back(coefficient(result, j));
    results.push_back(builder.value(Op::ArrayLiteral, series, Type::array(callee.results[result])));
  }
  return results;
}

Values lowerVjp(Differentiator& differentiator, Builder& builder, const Inst& inst, const std::vector<bool>& unused) {
  Call call(inst);
  Function& callee = *call.direct();
  const Indices& indices = inst.attributes.indices;
  size_t count = callee.results.size();
  Selection selection{floatParameters(inst), seededResults(differentiator, inst)};
  Indices used = selection.parameters;
  std::erase_if(used, [&](int position) { return !unused.empty() && unused[count + placeOf(indices, position)]; });
  // With no adjoint in use, the operator must still be checked.
  if (!used.empty()) selection.parameters = used;

  std::vector<Value*> zeros(call.arguments.size());
  for (int position : indices) zeros[position] = differentiator.tangents.zeroLike(builder, call.arguments[position]);
  Values arguments = joined(call.arguments, pick(call.tangents, selection.results));
  for (int position : selection.parameters)
    if (takesAccumulator(callee.parameters[position])) arguments.push_back(zeros[position]);
  Values outputs = builder.call(differentiator.bothSweeps(callee, selection), arguments);
  Values results = slice(outputs, 0, count);
  for (int position : indices)
    results.push_back(contains(selection.parameters, position)
                          ? outputs[count + placeOf(selection.parameters, position)]
                          : zeros[position]);
  return results;
}

/// A closure's derivative, with the captures last as `closure` needs them. It stops if its rule lacks the mode.
Function& derivativeOfClosure(Differentiator& differentiator, Function& code, Type closure, DerivativeKind kind) {
  Selection selection = selectAll(closure);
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
  Value* original = inst.operands[0];
  const Inst* closure = original->definedBy(Op::Closure);
  const Inst* code = closure ? closure->operands[0]->definedBy(Op::FunctionRef) : nullptr;
  if (!code) throw Obstacle(inst.location, ConvertsUnknownFunction);
  Values members{original};
  for (DerivativeKind kind : {DerivativeKind::Jvp, DerivativeKind::Vjp}) {
    Function& derivative = derivativeOfClosure(differentiator, *code->attributes.function, original->type, kind);
    members.push_back(builder.closure(builder.functionRef(derivative), closure->operandsFrom(1)));
  }
  return {builder.value(Op::DifferentiableFunction, members, inst.result()->type)};
}

} // namespace

bool isOperator(const Inst& inst) {
  return inst.op == Op::Jvp || inst.op == Op::Vjp ||
         (inst.op == Op::DifferentiableFunction && inst.operands.size() == 1);
}

Indices seededResults(Differentiator& differentiator, const Inst& vjp) {
  Call call(vjp);
  return dependentResults(differentiator, *call.direct(), floatParameters(vjp),
                          [&](size_t result) { return !isZero(call.tangents[result]); });
}

Inst* withDirectCallee(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst) {
  Call call(inst);
  const Inst* extract = call.callee->definedBy(Op::DifferentiableFunctionExtract);
  Value* capture = extract ? extract->operands[0] : call.callee;
  std::vector<Parameter> parameters = call.callee->type.parameters();
  parameters.push_back({capture->type});
  Type type = Type::function(FunctionKind::Thin, parameters, call.callee->type.results());
  Function*& caller = differentiator.indirectCallers[{type.identity(), extract ? extract->attributes.integer : -1}];
  if (!caller) {
    caller = &differentiator.createFunction(parent.name + ".$call", type, Function({}));
    Builder body(*caller, caller->entry());
    Value* callee = caller->entry().arguments.back();
    if (extract) callee = body.value(extract->op, {callee}, call.callee->type, extract->attributes);
    body.returnValues(body.apply(callee, ValueSpan(caller->entry().arguments).first(call.arguments.size())));
  }
  Values operands = joined(Values{builder.functionRef(*caller)}, call.arguments);
  operands.push_back(capture);
  return builder.create(inst.op, joined(operands, call.tangents), typesOf(inst.results), inst.attributes);
}

Values lowerOperator(Differentiator& differentiator, Builder& builder, const Function& parent, const Inst& inst,
                     const std::vector<bool>& unused) {
  if (inst.op == Op::DifferentiableFunction) return lowerBundle(differentiator, builder, inst);
  if (!Call(inst).direct()) {
    Inst direct = *withDirectCallee(differentiator, builder, parent, inst);
    builder.block->insts.pop_back();
    return lowerOperator(differentiator, builder, parent, direct, unused);
  }
  return throughCall(inst, *Call(inst).direct(), [&] {
    return inst.op == Op::Jvp ? lowerJvp(differentiator, builder, inst)
                              : lowerVjp(differentiator, builder, inst, unused);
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
  for (Value* operand : inst.operands)
    if (operand->definedBy(Op::FunctionRef) && inst.op != Op::CanDifferentiate)
      used.push_back(operand->def->attributes.function);
  return used;
}

UnusedResults::UnusedResults(const Function& function) {
  walk(function, [&](const Inst& inst) {
    for (Value* operand : inst.operands) isUsed[operand] = true;
  });
}

bool UnusedResults::all(const Inst& inst) const {
  return std::ranges::none_of(inst.results, [&](Value* result) { return isUsed.lookup(result); });
}

std::vector<bool> UnusedResults::of(const Inst& inst) const {
  std::vector<bool> unused;
  unused.reserve(inst.results.size());
  for (Value* result : inst.results) unused.push_back(!isUsed.lookup(result));
  return unused;
}

} // namespace talus::autodiff
