#include "passes/autodiff/LinearOperators.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Positions.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/Simplifier.h"

namespace talus::autodiff {
namespace {

/// Whether the function holds a linear operator, or leads to one through plain calls.
bool leadsToLinearOperator(const Function& function, EffectAnalysis& effects) {
  std::unordered_set<const Function*> seen{&function};
  bool isFound = false;
  for (std::vector pending{&function}; !pending.empty() && !isFound;) {
    const Function& next = *pending.back();
    pending.pop_back();
    walk(next, [&](const Inst& inst) {
      isFound |= isLinearOperator(inst, effects);
      const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
      if (callee && seen.insert(callee).second) pending.push_back(callee);
    });
  }
  return isFound;
}

/// Whether it is the first run of a `valueWithDifferential`, which has no use for a tape.
bool isFirstRun(const Inst& inst, const UnusedResults& unused, EffectAnalysis& effects) {
  return inst.op == Op::TapedApply && unused.of(inst).back() && !effects.mayWrite(inst);
}

bool isSameCall(const Call& a, const Call& b) {
  return a.direct() && a.direct() == b.direct() && std::ranges::equal(a.arguments, b.arguments);
}

/// Removes each first run in the block that a `jvp` repeats before anything has used its results.
void mergeRuns(Block& block, Rewriter& rewriter, const UnusedResults& unused, EffectAnalysis& effects) {
  std::vector<const Inst*> waiting;
  std::unordered_set<const Inst*> merged;
  auto noteUses = [&](const Inst& user) {
    for (Value* operand : user.operands) std::erase(waiting, operand->def);
  };
  for (Inst* inst : block.insts) {
    noteUses(*inst);
    // A stop in the first run must still come before any later effect.
    if (!waiting.empty() && effects.mayWrite(*inst)) waiting.clear();
    for (const Region& region : inst->regions) {
      if (!waiting.empty()) walk(*region.front(), noteUses);
      mergeRuns(*region.front(), rewriter, unused, effects);
    }
    if (isFirstRun(*inst, unused, effects)) waiting.push_back(inst);
    if (inst->op != Op::Jvp || !isLinearOperator(*inst, effects)) continue;
    auto first = std::ranges::find_if(waiting, [&](const Inst* run) { return isSameCall(Call(*run), Call(*inst)); });
    if (first == waiting.end()) continue;
    size_t count = (*first)->results.size() - 1;
    rewriter.replace(slice((*first)->results, 0, count), slice(inst->results, 0, count));
    inst->setFlag(Repeated, false);
    merged.insert(*first);
    waiting.erase(first);
  }
  std::erase_if(block.insts, [&](const Inst* inst) { return merged.contains(inst); });
}

} // namespace

bool isLinearOperator(const Inst& inst, EffectAnalysis& effects) {
  auto jvp = inst.match<op::Jvp>();
  return inst.op == Op::TapedVjp || (jvp && jvp->order == 1 && inst.has(Repeated) && !effects.mayWrite(inst));
}

bool wantsTangentsOnly(const Inst& inst, const std::vector<bool>& unused, EffectAnalysis& effects) {
  if (inst.op != Op::Jvp || inst.as<op::Jvp>().order != 1 || unused.empty() || !Call(inst).direct()) return false;
  return std::all_of(unused.begin(), unused.begin() + std::ssize(unused) / 2, std::identity()) &&
         leadsToLinearOperator(*Call(inst).direct(), effects);
}

// A rule's linear closure runs as its own JVP, in which each linear operator stands twice: for the value and for the
// tangent. Once the calls that lead to them are
// inlined, those for the value are dead code.
Function& buildTangentsOnly(Differentiator& differentiator, const std::string& name, Function& original,
                            const Selection& selection) {
  Function& jvp = differentiator.jvp(original, selection);
  Function& target =
      differentiator.createFunction(name, Type::function(FunctionKind::Thin, jvp.parameters, original.results), jvp);
  Builder builder(target, target.entry());
  Values outputs = builder.call(jvp, target.entry().arguments);
  size_t count = original.results.size();
  Values tangents;
  for (size_t i = 0; i < count; ++i)
    tangents.push_back(contains(selection.results, i) ? outputs[count + placeOf(selection.results, static_cast<int>(i))]
                                                      : differentiator.tangents.zeroLike(builder, outputs[i]));
  builder.returnValues(tangents);
  EffectAnalysis effects(differentiator.options.trapsNans);
  simplifyAndInline(target, effects, [&](Function& callee, unsigned) {
    return isStructured(callee) && !mustStayWhole(callee) && !effects.isRecursive(callee) &&
           leadsToLinearOperator(callee, effects);
  });
  return target;
}

void shareRunsOfDifferentials(Differentiator& differentiator, Function& jvp) {
  EffectAnalysis effects(differentiator.options.trapsNans);
  UnusedResults unused(jvp);
  bool hasFirstRun = false;
  walk(jvp, [&](const Inst& inst) { hasFirstRun |= isFirstRun(inst, unused, effects); });
  if (!hasFirstRun) return;

  // The differentials stand in the rules' closures, so those are brought in first.
  std::unordered_set<const Function*> closures;
  Rewriter lowering(jvp);
  lowering.run([&](Builder& builder, Inst& inst) {
    if (inst.has(Repeated) || !wantsTangentsOnly(inst, unused.of(inst), effects)) return true;
    Values results = lowerOperator(differentiator, builder, jvp, inst, unused.of(inst));
    for (Value* result : results)
      if (result->definedBy(Op::Apply)) closures.insert(Call(*result->def).direct());
    lowering.replace(inst.results, results);
    return false;
  });
  simplifyAndInline(jvp, effects, [&](Function& callee, unsigned) {
    return isStructured(callee) && closures.contains(&callee) && !effects.isRecursive(callee);
  });

  Rewriter merging(jvp);
  mergeRuns(jvp.entry(), merging, UnusedResults(jvp), effects);
  merging.applyReplacements();
}

} // namespace talus::autodiff
