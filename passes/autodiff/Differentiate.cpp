// The pass `differentiate` replaces each derivative operator by a call of a generated function, and defines the
// module's witnesses. docs/differentiation.md gives the conventions of those functions.
//
//   %f = function_ref @f                          %g = function_ref @f.$jvp.p0.r0
//   %y, %dy = jvp [wrt 0] %f, %x, %dx      =>     %y, %dy = apply %g, %x, %dx
//
// The TIL must be structured and flattened. The pass works in two steps, since an operator must stay an instruction for
// as long as the function that holds it may itself be differentiated:
//
//   1. Make every derivative from the functions as they stand, and report those that cannot be made.
//   2. If there was no error, replace the operators and all else that only differentiation reads.
#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Forward.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/OutsideCalls.h"
#include "passes/autodiff/Witnesses.h"
#include "passes/opt/FunctionPasses.h"

#include <algorithm>

namespace talus {

TALUS_DIAGNOSTIC(CannotDifferentiate, "cannot differentiate {}");
TALUS_DIAGNOSTIC(CannotDifferentiateBy, "cannot differentiate {} with respect to '{}'");
TALUS_DIAGNOSTIC(LibraryAssertionFails, "{}");

namespace autodiff {
namespace {

/// A function that will be compiled, and the user's line that leads to it.
struct Reached {
  Function* function;
  Location blame;
};

struct Refusal {
  Function* function;
  const Inst* inst;
  Location at;
  Obstacle obstacle;
};

bool isRoot(const Function& function, const Module& module) {
  return function.linkage == Linkage::Public || function.name == module.initializerName();
}

void reportObstacle(Diagnostics& diagnostics, const Inst& inst, Location at, const Obstacle& obstacle) {
  const Function* callee = isCall(inst.op) ? Call(inst).direct() : nullptr;
  std::string name = callee ? describe(*callee) : "this function";
  op::Wrt wrt = callee ? Call(inst).wrt : op::Wrt();
  bool isNamed = callee && hasVisibleSource(*callee) && !callee->isDeclaration() && wrt.size() == 1;
  std::string_view parameter = isNamed ? callee->entry().arguments[wrt.front()]->name : "";
  if (parameter.empty() || parameter[0] == '$') {
    diagnostics.error(at, CannotDifferentiate, name);
  } else {
    diagnostics.error(at, CannotDifferentiateBy, name, parameter);
  }
  obstacle.explain(diagnostics, at);
}

/// Makes the derivatives that the operators of the source need, and reports each one that cannot be made.
void checkOperators(Differentiator& differentiator, Diagnostics& diagnostics) {
  std::vector<Reached> reached;
  std::vector<Refusal> refusals;
  std::unordered_set<const Function*> seen;
  for (Function* function : differentiator.module.functions())
    if (isRoot(*function, differentiator.module) && seen.insert(function).second) reached.push_back({function});
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [function, blame] = reached[next];
    differentiator.settleQueries(*function);
    UnusedResults unused(*function);
    walk(*function, [&](const Inst& inst) {
      Location at = inst.location ? inst.location : blame;
      if (auto check = inst.match<op::StaticCheck>(); check && booleanConstant(check->condition) == false)
        diagnostics.error(at, LibraryAssertionFails, check->message);
      if (!isOperator(inst)) {
        for (Function* callee : functionsUsedBy(inst))
          if (seen.insert(callee).second) reached.push_back({callee, at});
        return;
      }
      try {
        differentiator.transaction([&] { return derivativesFor(differentiator, *function, inst, unused); });
      } catch (const Obstacle& obstacle) {
        refusals.push_back({function, &inst, at, obstacle});
      }
    });
  }
  std::ranges::sort(refusals, {},
                    [](const Refusal& refusal) { return std::pair(refusal.at.line(), refusal.at.column()); });
  for (const Refusal& refusal : refusals)
    assumeLackingOrders(differentiator.module, refusal.obstacle, [&] {
      UnusedResults unused(*refusal.function);
      differentiator.transaction(
          [&] { return derivativesFor(differentiator, *refusal.function, *refusal.inst, unused); });
    });
  for (Refusal& refusal : refusals) {
    askForWholeOrder(differentiator.module, refusal.obstacle);
    reportObstacle(diagnostics, *refusal.inst, refusal.at, refusal.obstacle);
  }
}

/// The value of a `math [refine]`; null for any other instruction.
Value* exactOperandOf(const Inst& inst) {
  auto math = inst.match<op::Math>();
  return math && math->function == MathFunction::Refine ? math->arguments.back() : nullptr;
}

/// Copies a function without its operators and the other instructions that only differentiation reads. It also guards
/// the calls of C, since a derivative may run them again (see OutsideCalls.h).
class Finisher : public Cloner {
public:
  Finisher(Differentiator& differentiator, const Function& function)
      : differentiator(differentiator), function(function), unused(function) {}

  bool changes(const Inst& inst) const {
    return isOperator(inst) || inst.op == Op::WithRule || inst.op == Op::WithoutDerivative ||
           inst.op == Op::Checkpoint || inst.op == Op::CanDifferentiate || inst.op == Op::IsUndifferentiated ||
           isOutsideCall(inst) || exactOperandOf(inst);
  }

  void clone(Builder& builder, const Inst& inst) override {
    if (!changes(inst)) return Cloner::clone(builder, inst);
    builder.location = inst.location;
    Inst copy = inst;
    copy.operands = mapped(inst.operands);
    map(inst.results, replace(builder, copy));
  }

private:
  Values replace(Builder& builder, const Inst& inst) {
    if (isOperator(inst)) return lowerOperator(differentiator, builder, function, inst, unused.of(inst));
    if (auto rule = inst.match<op::WithRule>()) return rule->values;
    if (auto constant = inst.match<op::WithoutDerivative>()) return {constant->operand};
    if (Value* exact = exactOperandOf(inst)) return {exact};
    if (inst.op == Op::CanDifferentiate || inst.op == Op::IsUndifferentiated) return {builder.boolean(true)};
    if (auto marker = inst.match<op::Checkpoint>()) {
      builder.check(builder.compare(Op::Less, builder.integer(0), marker->slots),
                    "'@checkpoint' needs at least 1 slot, but was given {}", Values{marker->slots});
      return {};
    }
    return guardOutsideCall(differentiator.module, builder, inst, unused.all(inst));
  }

  Differentiator& differentiator;
  const Function& function;
  UnusedResults unused;
};

/// The function with its operators replaced, or null if it is so already.
std::unique_ptr<Function> finishedCopy(Differentiator& differentiator, Function& function) {
  differentiator.settleQueries(function);
  Finisher finisher(differentiator, function);
  bool changes = false;
  walk(function, [&](const Inst& inst) { changes |= finisher.changes(inst); });
  if (!changes) return nullptr;
  auto copy = std::make_unique<Function>(FunctionHeader(function));
  copy->blocks = finisher.cloneRegion(Builder(*copy, *copy->createBlock()), function.blocks);
  return copy;
}

/// Finishes the functions that the roots reach, and removes the others. Gives whether any changed.
bool finishModule(Differentiator& differentiator) {
  Module& module = differentiator.module;
  std::vector<Function*> pending;
  for (Function* function : module.functions())
    if (isRoot(*function, module)) pending.push_back(function);
  std::unordered_set<const Function*> reached(pending.begin(), pending.end());
  std::vector<std::pair<Function*, std::unique_ptr<Function>>> replacements;
  while (!pending.empty()) {
    Function* function = pending.back();
    pending.pop_back();
    std::unique_ptr<Function> copy = finishedCopy(differentiator, *function);
    if (copy) removeDeadCode(*copy, differentiator.effects);
    walk(copy ? *copy : *function, [&](const Inst& inst) {
      if (Function* named = inst.namedFunction(); named && reached.insert(named).second) pending.push_back(named);
    });
    if (copy) replacements.emplace_back(function, std::move(copy));
  }
  for (auto& [function, copy] : replacements) adoptBody(*function, copy->entry());
  std::vector<Function*> unreached;
  for (Function* function : module.functions()) {
    function->rules.clear();
    function->recompute = false;
    if (!reached.contains(function)) unreached.push_back(function);
  }
  module.removeFunctions(unreached);
  return !replacements.empty() || !unreached.empty();
}

} // namespace
} // namespace autodiff

bool differentiate(Module& module, PassContext& context) {
  size_t witnessCount = module.witnesses.size();
  autodiff::Differentiator differentiator(module, context);
  autodiff::checkOperators(differentiator, context.diagnostics);
  autodiff::defineWitnesses(differentiator, context.diagnostics);
  if (context.diagnostics.hasErrors()) {
    differentiator.discardGenerated();
    return false;
  }
  if (context.options.explanation) *context.options.explanation += differentiator.explanation.text();
  return autodiff::finishModule(differentiator) || module.witnesses.size() != witnessCount;
}

} // namespace talus
