#include "passes/autodiff/Prepare.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/KeptTapes.h"
#include "passes/autodiff/Kinks.h"
#include "passes/autodiff/LinearOperators.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Rules.h"
#include "passes/autodiff/reverse/Arrange.h"
#include "passes/autodiff/reverse/Overlaps.h"
#include "passes/lanes/Lanes.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(OperatorNestsInItself, "this operator is applied to a function that applies it again, so the order of "
                                        "the derivative is not known at compile time; use 'taylor', or nest it a fixed "
                                        "number of times");

namespace {

/// Copies a function, and replaces the instructions that the transforms do not know by ones that they do.
class Expander : public Cloner {
public:
  Expander(Differentiator& differentiator, const Function& function, const Activity& activity, DerivativeKind mode)
      : differentiator(differentiator), function(function), activity(activity), mode(mode) {}

  bool expands(const Inst& inst) const {
    if (inst.op == Op::IsUndifferentiated) return true;
    if (!isCall(inst.op) || !activity.isActive(inst)) return false;
    const Function* callee = Call(inst).direct();
    bool takesRules = mode == DerivativeKind::Jvp || mode == DerivativeKind::Vjp;
    if (inst.op == Op::Apply) return takesRules && callee && !callee->rules.empty();
    if (isLinearOperator(inst, differentiator.effects))
      return mode != DerivativeKind::Jvp || !hasConstantPoint(Call(inst));
    if (inst.op == Op::TapedApply) return true;
    return inst.op == Op::Jvp || inst.op == Op::TaylorSeries || inst.op == Op::LaneMap || !callee;
  }

  void clone(Builder& builder, const Inst& inst) override {
    if (!expands(inst)) return Cloner::clone(builder, inst);
    builder.location = inst.location;
    Inst copy = inst;
    copy.operands = mapped(inst.operands);
    // An active `lane_map` around it becomes a loop, which leaves no lanes to sum over.
    copy.setFlag(Summed, false);
    map(inst.results, expand(builder, copy, inst));
  }

private:
  bool hasConstantPoint(const Call& call) const {
    auto isVaried = [&](Value* value) { return activity.isVaried(value); };
    return !isVaried(call.callee) && std::ranges::none_of(call.arguments, isVaried);
  }

  Values expand(Builder& builder, const Inst& copy, const Inst& inst) {
    if (inst.op == Op::IsUndifferentiated) return {builder.boolean(false)};
    if (inst.op == Op::Apply) return expandRule(differentiator, builder, copy, activity.activeArguments(inst), mode);
    if (isTaped(inst)) return emitWithoutTape(differentiator, builder, copy);
    if (!Call(inst).direct())
      return builder.create(withDirectCallee(differentiator, builder, function, copy), typesOf(inst.results))->results;
    if (inst.op == Op::LaneMap) return emitLanesAsLoop(builder, copy);
    return lowerOperator(differentiator, builder, function, copy);
  }

  Differentiator& differentiator;
  const Function& function;
  const Activity& activity;
  DerivativeKind mode;
};

std::unique_ptr<Function> emptyCopy(const Function& original) {
  FunctionHeader header = original;
  header.rules.clear();
  header.differentiable.clear();
  header.recompute = false;
  header.convention = Convention::Talus;
  auto copy = std::make_unique<Function>(std::move(header));
  copy->createEntry();
  for (size_t i = 0; !original.isDeclaration() && i < original.parameters.size(); ++i)
    copy->entry().arguments[i]->name = original.entry().arguments[i]->name;
  return copy;
}

std::unique_ptr<Function> copyWith(Cloner& cloner, const Function& original) {
  std::unique_ptr<Function> copy = emptyCopy(original);
  Builder builder(*copy, copy->entry());
  Values results = cloner.cloneBody(builder, original.entry(), copy->entry().arguments);
  builder.location = original.entry().terminator().location;
  builder.returnValues(results);
  return copy;
}

std::unique_ptr<Function> callOf(Function& original) {
  std::unique_ptr<Function> copy = emptyCopy(original);
  Builder builder(*copy, copy->entry());
  builder.returnValues(builder.call(original, copy->entry().arguments));
  return copy;
}

void refuseUnknowable(Differentiator& differentiator, const Inst& inst, const Activity& activity) {
  if (!activity.isActive(inst)) return;
  if (inst.op == Op::Closure) refuseFunctionValue(inst, activity);
  if (!isDerivativeCall(inst.op)) return;
  const Function* callee = Call(inst).direct();
  if (callee && differentiator.nestsInItself(*callee)) throw Obstacle(inst.location, OperatorNestsInItself);
}

} // namespace

Prepared prepare(Differentiator& differentiator, Function& original, const Selection& selection, DerivativeKind mode,
                 unsigned order) {
  differentiator.settleQueries(original);
  Cloner plain;
  std::unique_ptr<Function> function = isOpaque(original) ? callOf(original) : copyWith(plain, original);
  auto findActivity = [&] {
    return Activity(*function, selection.parameters, selection.results, differentiator.dependences);
  };
  // This comes before the rules are expanded, since a rule is how its author settles a kink.
  if (differentiator.options.trapsKinks && mode != DerivativeKind::Trace)
    trapKinks(differentiator, *function, findActivity(), order);
  // An expansion can bring in more to expand, as the code of a rule does, so this repeats until nothing is left.
  while (true) {
    differentiator.settleQueries(*function);
    Activity activity = findActivity();
    Expander expander(differentiator, *function, activity, mode);
    bool needsExpanding = false;
    walk(*function, [&](const Inst& inst) {
      refuseUnknowable(differentiator, inst, activity);
      needsExpanding |= expander.expands(inst);
    });
    if (needsExpanding) {
      function = copyWith(expander, *function);
      differentiator.tidy(*function);
      continue;
    }
    if (mode == DerivativeKind::Vjp && arrangeArrays(*function)) {
      activity = findActivity();
      if (mergeOverlappingArrays(differentiator, *function, activity)) activity = findActivity();
    }
    ConstantZeros zeros(*function, activity, differentiator.surroundings.of(differentiator.originOf(original)));
    return {std::move(function), std::move(activity), std::move(zeros)};
  }
}

} // namespace talus::autodiff
