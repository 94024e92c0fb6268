#include "passes/autodiff/ArrayArguments.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Positions.h"

#include <utility>

namespace talus::autodiff {
namespace {

/// For each parameter, the first one that gets the same array; or nothing, if no active array comes twice.
Indices firstOccurrences(const Inst& inst, const Function& callee, const Activity& activity) {
  ValueSpan arguments = Call(inst).arguments;
  Indices firsts = allPositions(arguments.size());
  std::unordered_map<const Value*, int> seen;
  bool repeats = false;
  for (int position : activity.activeArguments(inst)) {
    if (!takesAccumulator(callee.parameters[position])) continue;
    firsts[position] = seen.try_emplace(arguments[position], position).first->second;
    repeats |= firsts[position] != position;
  }
  return repeats ? firsts : Indices();
}

Function& mergedCopy(Differentiator& differentiator, Function& callee, const Indices& firsts) {
  Function*& copy = differentiator.mergedCopies[{&callee, firsts}];
  if (copy) return *copy;
  differentiator.settleQueries(callee);
  copy = &differentiator.createFunction(callee.name + ".$merged", callee.type(), callee);
  copy->recompute = callee.recompute;
  copy->neverInline = callee.neverInline;
  Values arguments = copy->entry().arguments;
  for (Value* argument : arguments) argument->name = callee.entry().arguments[argument->index]->name;
  Builder builder(*copy, copy->entry());
  builder.returnValues(Cloner().cloneBody(builder, callee.entry(), pick(arguments, firsts)));
  return *copy;
}

class AliasPlacer {
public:
  AliasPlacer(Differentiator& differentiator, Function& function, const Activity& activity, DerivativeKind mode)
      : differentiator(differentiator), function(function), activity(activity), mode(mode) {}

  void visit(Block& block) {
    for (Value* argument : block.arguments) depths[argument] = loops.size();
    for (Inst* inst : std::exchange(block.insts, {})) {
      if (isLoop(*inst)) loops.push_back({&block});
      for (const Region& region : inst->regions) visit(*region.front());
      if (isLoop(*inst)) loops.pop_back();
      if (inst->op == Op::Apply && !loops.empty() && activity.isActive(*inst) && !localCallee(*inst)) visitCall(*inst);
      for (Value* result : inst->results) depths[result] = loops.size();
      block.insts.push_back(inst);
    }
  }

  Values aliases;

private:
  struct OpenLoop {
    /// The block that holds the loop. `visit` has refilled it only up to the loop, so what is added stands before that.
    Block* outside;
    std::unordered_map<const Value*, Value*> aliasOf;
  };

  void visitCall(Inst& inst) {
    Call call(inst);
    Indices constants = positionsWhere(call.arguments.size(), [&](size_t i) {
      Value* array = call.arguments[i];
      return takesAccumulator(call.callee->type.parameters()[i]) && array->type.holdsFloats() &&
             !isFlatArray(array->type) && !activity.isVaried(array) && depths[array] < loops.size();
    });
    Indices active = activity.activeArguments(inst);
    if (constants.empty() || active.empty()) return;
    // Only the selection is wanted, so the lookup is emitted into a function that is thrown away.
    Function draft({});
    Builder scratch(draft, draft.createEntry());
    Selection needed = lookUpDerivative(differentiator, scratch, inst, call.callee, active, mode).selection;
    Values arguments = toValues(call.arguments);
    for (int position : constants)
      if (contains(needed.parameters, position)) arguments[position] = aliasOf(arguments[position], inst);
    inst.set(&op::Apply::arguments, arguments);
  }

  Value* aliasOf(Value* array, const Inst& call) {
    OpenLoop& outermost = loops[depths[array]];
    Value*& alias = outermost.aliasOf[array];
    if (!alias) {
      alias = Builder(function, *outermost.outside, call.location).unary(Op::WithoutDerivative, array);
      aliases.push_back(alias);
    }
    return alias;
  }

  Differentiator& differentiator;
  Function& function;
  const Activity& activity;
  DerivativeKind mode;
  std::vector<OpenLoop> loops;
  /// How many loops stand around each definition.
  ValueTable<size_t> depths;
};

} // namespace

bool mergeRepeatedArrays(Differentiator& differentiator, Function& function, const Activity& activity) {
  bool changed = false;
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    Function* callee = inst.op == Op::Apply && activity.isActive(inst) ? Call(inst).direct() : nullptr;
    Indices firsts = callee && !isOpaque(*callee) ? firstOccurrences(inst, *callee, activity) : Indices();
    if (firsts.empty()) return true;
    inst.set(&op::Apply::callee, builder.functionRef(mergedCopy(differentiator, *callee, firsts)));
    changed = true;
    return true;
  });
  return changed;
}

Values aliasConstantArrays(Differentiator& differentiator, Function& function, const Activity& activity,
                           DerivativeKind mode) {
  AliasPlacer placer(differentiator, function, activity, mode);
  placer.visit(function.entry());
  return placer.aliases;
}

} // namespace talus::autodiff
