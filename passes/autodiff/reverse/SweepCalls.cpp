// The reverse of calls, hand-written rules and nested operators.
#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Reruns.h"
#include "passes/autodiff/RuleMarks.h"
#include "passes/autodiff/Rules.h"
#include "passes/autodiff/reverse/Loans.h"
#include "passes/autodiff/reverse/Sweep.h"

#include <utility>

namespace talus::autodiff {

Indices Sweep::seededResults(ValueSpan results) const {
  return positionsWhere(results.size(), [&](size_t i) { return adjoints.of(results[i]) != nullptr; });
}

Selection Sweep::withOmissions(const Function& callee, ValueSpan arguments, Selection selection) {
  Indices all = withStandardOmissions(callee.type(), selection, DerivativeKind::Vjp).omissible;
  Indices wanted = all;
  std::erase_if(wanted, [&](int position) { return !adjoints.mayBeConstant(arguments[position]); });
  selection.omissible = differentiator.variants.omit(callee, wanted, all);
  return selection;
}

void Sweep::pullBack(Builder& builder, ValueSpan given, Type callee, const Indices& selected,
                     FunctionRef<Values(const Values& accumulators)> run, bool isRepeatable) {
  Values arguments = pick(given, selected);
  Indices lent =
      positionsWhere(selected.size(), [&](size_t i) { return takesAccumulator(callee.parameters()[selected[i]]); });
  Values returned;
  Indices waiting = lent;
  do {
    Loans loans(adjoints);
    Indices due = std::exchange(waiting, {});
    for (int i : lent) {
      bool waits = isRepeatable && contains(due, i) && loans.isAskedFor(arguments[i]);
      if (waits) waiting.push_back(i);
      contains(due, i) && !waits ? loans.ask(arguments[i]) : loans.askForScratch(arguments[i]);
    }
    returned = run(loans.lend(builder));
    loans.giveBack(builder, pick(returned, lent));
  } while (!waiting.empty());
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!contains(lent, i)) adjoints.add(builder, arguments[i], returned[i]);
}

/// Whether running it again could repeat an effect. A callee's rule runs only in the derivative, and may have one too.
bool Sweep::needsRecording(const Inst& inst) {
  const Function* callee = isCall(inst.op) ? Call(inst).direct() : nullptr;
  return differentiator.effects.mayWrite(inst) || (callee && !callee->rules.empty());
}

Values Sweep::rerun(Builder& builder, const Inst& inst, FunctionRef<Values()> emit) {
  if (!needsRecording(inst)) return emit();
  Reruns reruns(differentiator.module);
  Value* recording = primals.adopt(reruns.record(primals.before(inst), primals.after(inst)));
  return reruns.rerun(builder, primals.restore(recording), emit);
}

/// A call becomes one of these:
/// - a call of the VJP, and later one of its reverse function;
/// - if it can be delayed, one call of both sweeps, in the reverse code;
/// - for a `@recompute` callee, the call as it is, and later one of both sweeps; but see `recomputeByUndoing`.
void Sweep::call(Builder& builder, Inst& inst) {
  Values arguments = toValues(Call(inst).arguments);
  Selection selection{activity.activeArguments(inst), seededResults(inst.results)};
  if (selection.results.empty()) selection.parameters.clear();
  Function* callee = localCallee(inst);
  if (!callee) {
    Value* foreign = Call(inst).callee;
    if (activity.isVaried(foreign)) refuseFunctionValue(inst, activity);
    Builder forward = primals.before(inst);
    ForeignDerivative vjp =
        lookUpDerivative(differentiator, forward, inst, foreign, selection.parameters, DerivativeKind::Vjp);
    return splitCall(builder, inst, vjp.function, vjp.selection, {});
  }
  bool isDelayed = canDelay(inst);
  if (callee->recompute && undone.inverts(inst))
    return recomputeByUndoing(builder, inst, withOmissions(*callee, arguments, selection));
  // A zero seed takes its shape from the result, which a delayed call has not made yet.
  auto mayDelay = [&, seeded = selection.results.size()](const Selection& chosen) {
    return isDelayed && chosen.results.size() == seeded;
  };
  selection = differentiator.selectFor(*callee, selection, [&](const Selection& wider) {
    if (mayDelay(wider) || callee->recompute)
      differentiator.bothSweeps(*callee, withOmissions(*callee, arguments, wider));
    else
      differentiator.vjp(*callee, withOmissions(*callee, arguments, wider), handoverFor(inst));
  });
  selection = withOmissions(*callee, arguments, selection);
  isDelayed = mayDelay(selection);
  if (!isDelayed && !callee->recompute) {
    Handover handover = handoverFor(inst);
    SplitVjp vjp = throughCall(inst, *callee, [&] { return differentiator.vjp(*callee, selection, handover); });
    return splitCall(builder, inst, primals.before(inst).functionRef(*vjp.forward), selection, handover, vjp.reverse);
  }

  Function& sweeps =
      throughCall(inst, *callee, [&]() -> Function& { return differentiator.bothSweeps(*callee, selection); });
  Values operands =
      joined(rollback.restore(builder, arguments), adjoints.eachOrZero(builder, pick(inst.results, selection.results)));
  size_t count = inst.results.size();
  pullBack(builder, arguments, callee->type(), selection.parameters, [&](const Values& accumulators) {
    append(operands, accumulators);
    if (!isDelayed) {
      primals.note(Treatment::RunAgain, inst);
      return slice(rerun(builder, inst, [&] { return builder.call(sweeps, operands); }), count);
    }
    inst.become(op::Apply{builder.functionRef(sweeps), operands});
    for (size_t i = count; i < sweeps.results.size(); ++i) function.addResult(inst, sweeps.results[i]);
    primals.delay(inst);
    return slice(inst.results, count);
  });
}

/// The arrays that the reverse function of a local callee is passed again, and those that it undoes.
Handover Sweep::handoverFor(const Inst& inst) {
  const Function& callee = *Call(inst).direct();
  ValueSpan arguments = Call(inst).arguments;
  Handover handover;
  for (int i : arrayPositions(typesOf(arguments))) {
    if (!callee.parameters[i].owned) {
      if (policy.isAvailable(arguments[i]) || rollback.has(arguments[i])) handover.kept.push_back(i);
    } else if ((undone.inverts(inst) && undone.contains(arguments[i])) || needsWholeArrays(differentiator, callee)) {
      handover.undone.push_back(i);
    }
  }
  handover.kept = differentiator.variants.keep(callee, handover.kept);
  return handover;
}

/// `results` are those of the reverse function.
void Sweep::takeUndone(const Inst& inst, const Handover& handover, ValueSpan results) {
  ValueSpan versions = results.last(handover.undone.size());
  for (size_t i = 0; i < versions.size(); ++i)
    rollback.setIfTaken(inst, Call(inst).arguments[handover.undone[i]], versions[i]);
}

/// The forward call becomes one of the VJP, whose tape the reverse function then reads.
void Sweep::splitCall(Builder& builder, Inst& inst, Value* vjp, const Selection& selection, const Handover& handover,
                      Function* knownReverse) {
  Type callee = Call(inst).callee->type;
  Values arguments = toValues(Call(inst).arguments);
  Values seeds = adjoints.eachOrZero(builder, pick(inst.results, selection.results));
  Values laterVersions;
  if (!handover.undone.empty())
    for (Value* result : pick(inst.results, arrayPositions(callee.results())))
      laterVersions.push_back(rollback.versionOf(result));
  inst.set(&op::Apply::callee, vjp);
  Value* tape = primals.adopt(function.addResult(inst, Type::tape()));
  Value* returned = primals.adopt(function.addResult(inst, vjp->type.results().back()));
  primals.noteTapeUse();
  Value* reverse = knownReverse ? builder.functionRef(*knownReverse) : primals.restore(returned);
  Values operands = joined(rollback.restore(builder, joined({&tape, 1}, pick(arguments, handover.kept))), seeds);
  // Repeats would multiply in a recursion, but another module's function cannot call back into this one. Each run
  // consumes a copy of a seed that is an array, which costs no more than the call unless that changed it in place.
  bool isRepeatable = vjp->definedBy(Op::WitnessFunction) &&
                      (std::ranges::none_of(typesOf(seeds), &Type::isArray) || ownedArrays(callee).empty());
  auto run = [&](const Values& accumulators) {
    Values results = builder.apply(reverse, joined(joined(operands, accumulators), laterVersions));
    takeUndone(inst, handover, results);
    return results;
  };
  pullBack(builder, arguments, callee, selection.parameters, run, isRepeatable);
}

void Sweep::rule(Builder& builder, const Inst& inst) {
  auto use = inst.as<op::WithRule>();
  Value* closure = rollback.restore(builder, Values{use.closure}).front();
  Values seeds;
  for (Value* result : inst.results)
    seeds.push_back(adjoints.of(result) ? adjoints.of(result) : primals.zeroLike(builder, use.values[result->index]));
  Values outputs = inRuleClosure(differentiator, builder, inst, [&] {
    if (use.mode == DerivativeKind::Vjp) return applyRule(builder, inst, closure, seeds);
    Values zeros;
    for (Value* argument : use.arguments) zeros.push_back(primals.zeroLike(builder, argument));
    return applyTranspose(builder, closure, zeros, seeds);
  });
  for (size_t i = 0; i < outputs.size(); ++i) adjoints.add(builder, use.arguments[i], outputs[i]);
}

/// The reverse of (y, g) = vjp f(x; v), where g = Jᵀv. Given the adjoints ȳ and ḡ, it needs the gradient by x and v of
/// ȳ·y + ḡ·Jᵀv, which is ȳ·y + v·Jḡ. But (y, Jḡ) is JVP f(x, ḡ). So the adjoint of x comes from both sweeps of that JVP
/// under the seeds (ȳ, v), and the adjoint of v is Jḡ, which they compute on the way.
void Sweep::reverseOperator(Builder& builder, const Inst& inst) {
  Call call(inst);
  Function& callee = *call.direct();
  size_t count = callee.results.size();
  ValueSpan innerAdjoints = ValueSpan(inst.results).subspan(count);
  Selection inner{{}, autodiff::seededResults(differentiator, inst)};
  Values arguments = rollback.restore(builder, call.arguments);
  for (int i : seededResults(innerAdjoints)) {
    inner.parameters.push_back(call.wrt[i]);
    arguments.push_back(adjoints.of(innerAdjoints[i]));
  }
  Selection outer{activity.activeAmong(call.arguments), seededResults(ValueSpan(inst.results).first(count))};
  append(arguments, adjoints.ofEach(pick(inst.results, outer.results)));
  outer = withOmissions(callee, call.arguments, outer);
  if (inner.parameters.empty()) inner.results.clear();
  outer.results = withRange(outer.results, count, inner.results.size());
  append(arguments, primals.restore(pick(call.tangents, inner.results)));
  Function& sweeps = throughCall(inst, callee, [&]() -> Function& {
    return differentiator.bothSweeps(inner.parameters.empty() ? callee : differentiator.jvp(callee, inner), outer);
  });
  Values outputs;
  pullBack(builder, call.arguments, callee.type(), outer.parameters, [&](const Values& accumulators) {
    outputs = rerun(builder, inst, [&] { return builder.call(sweeps, joined(arguments, accumulators)); });
    return slice(outputs, count + inner.results.size());
  });
  for (size_t i = 0; i < inner.results.size(); ++i)
    adjoints.add(builder, call.tangents[inner.results[i]], outputs[count + i]);
}

} // namespace talus::autodiff
