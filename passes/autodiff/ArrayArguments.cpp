#include "passes/autodiff/ArrayArguments.h"

#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Positions.h"

#include <utility>

namespace talus::autodiff {
namespace {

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

Values aliasConstantArrays(Differentiator& differentiator, Function& function, const Activity& activity,
                           DerivativeKind mode) {
  AliasPlacer placer(differentiator, function, activity, mode);
  placer.visit(function.entry());
  return placer.aliases;
}

} // namespace talus::autodiff
