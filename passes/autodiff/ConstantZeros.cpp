#include "passes/autodiff/ConstantZeros.h"

#include "ir/Builder.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"

#include <algorithm>
#include <unordered_set>

namespace talus::autodiff {
namespace {

using FunctionSet = std::unordered_set<const Function*>;

bool hasBoundedSlope(MathFunction function) {
  using enum MathFunction;
  constexpr MathFunction bounded[] = {Exp,   Exp2, Expm1, Sin,   Cos, Atan, Sinh, Cosh,    Tanh,
                                      Asinh, Erf,  Erfc,  Hypot, Abs, Min,  Max,  Sigmoid, Softplus};
  return hasTrait(function, MathTrait::Step) || std::ranges::count(bounded, function) != 0;
}

bool mayHaveInfiniteSlope(const Inst& inst) {
  if (std::ranges::none_of(inst.results, &Type::holdsFloats, &Value::type)) return false;
  if (auto math = inst.match<op::Math>()) return !hasBoundedSlope(math->function);
  if (auto quotient = inst.match<op::Divide>()) {
    auto conversion = quotient->right->match<op::Convert>();
    return !realConstant(quotient->right) && !(conversion && conversion->operand->type.is(TypeKind::Int));
  }
  if (!isCall(inst.op)) return false;
  const Function* callee = Call(inst).direct();
  return !callee || isOpaque(*callee);
}

/// The functions that `pending` refer to, directly or not, and their rules.
FunctionSet usedBy(std::vector<const Function*> pending) {
  FunctionSet used;
  while (!pending.empty()) {
    const Function* function = pending.back();
    pending.pop_back();
    std::vector<Function*> next = referencedFunctions(*function);
    for (const Rule& rule : function->rules) next.push_back(rule.thunk);
    for (const Function* other : next)
      if (used.insert(other).second) pending.push_back(other);
  }
  return used;
}

FunctionSet withInfiniteSlopes(const Module& module) {
  FunctionSet found;
  for (const Component& component : componentsBottomUp(module.functions())) {
    bool hasOne = false;
    for (const Function* member : component.members)
      walk(*member,
           [&](const Inst& inst) { hasOne |= mayHaveInfiniteSlope(inst) || found.contains(inst.namedFunction()); });
    if (hasOne) found.insert(component.members.begin(), component.members.end());
  }
  return found;
}

/// Finds the varied values that may be constants in fact. An array is one if any of its elements may be.
class HiddenConstants {
public:
  HiddenConstants(const Function& function, const Activity& activity, bool passesConstants) : activity(activity) {
    for (Value* parameter : function.entry().arguments) mark(parameter, passesConstants);
    do {
      changed = false;
      visit(function.entry());
    } while (changed);
  }

  bool mayBeZero(const Value* value) const { return mayBeConstant(value) && realConstant(value).value_or(0) == 0; }

private:
  bool mayBeConstant(const Value* value) const {
    if (activity.isVaried(value)) return marked.lookup(value);
    return value->type.holdsFloats() && !value->definedBy(Op::ArrayAllocate);
  }

  void mark(const Value* value, bool holds) {
    if (holds && !marked.lookup(value)) changed = marked[value] = true;
  }

  void markEach(ValueSpan values, ValueSpan sources) {
    for (size_t i = 0; i < values.size(); ++i) mark(values[i], mayBeConstant(sources[i]));
  }

  void visit(const Block& block) {
    for (const Inst* inst : block.insts) {
      if (isLoop(*inst)) {
        Loop loop(*inst);
        markEach(loop.carried, loop.initial);
        visit(loop.body);
        markEach(loop.carried, loop.next);
        markEach(inst->results, loop.carried);
      } else if (inst->op == Op::If) {
        for (const Block* arm : Choice(*inst).arms) {
          visit(*arm);
          markEach(inst->results, arm->outputs());
        }
      } else {
        for (const Value* result : inst->results) mark(result, mayGiveConstant(*inst));
      }
    }
  }

  bool mayGiveConstant(const Inst& inst) const {
    if (isCall(inst.op) || inst.op == Op::WithRule) return true;
    auto isConstant = [&](const Value* operand) { return mayBeConstant(operand); };
    auto math = inst.match<op::Math>();
    bool chooses = math && (math->function == MathFunction::Min || math->function == MathFunction::Max);
    if (!isScalarOp(inst.op) || chooses) return std::ranges::any_of(inst.operands, isConstant);
    bool isProduct = inst.op == Op::Multiply || inst.op == Op::Scale;
    bool keepsZero = isProduct || inst.op == Op::Divide || (math && math->function == MathFunction::Pow);
    return (keepsZero && mayBeZero(inst.operands.front())) || (isProduct && mayBeZero(inst.operands.back())) ||
           std::ranges::all_of(inst.operands, isConstant);
  }

  const Activity& activity;
  ValueTable<bool> marked;
  bool changed = false;
};

} // namespace

SurroundingsTable::SurroundingsTable(const Module& module) {
  // An operator's function is differentiated where the module can see. Any other derivative has unknown callers.
  std::vector<const Function*> operands;
  std::vector<const Function*> exported;
  for (const Function* function : module.functions()) {
    if (!function->differentiable.empty() || !function->rules.empty()) exported.push_back(function);
    walk(*function, [&](const Inst& inst) {
      const Function* callee = mayRunRules(inst.op) ? Call(inst).direct() : nullptr;
      if (callee) operands.push_back(callee);
      for (Value* operand : inst.operands)
        if (directFunction(operand) && !(isCall(inst.op) && operand == Call(inst).callee))
          exported.push_back(directFunction(operand));
    });
  }
  FunctionSet hasSteepPart = withInfiniteSlopes(module);
  std::vector<const Function*> steep = exported;
  for (const Function* operand : operands)
    if (hasSteepPart.contains(operand)) steep.push_back(operand);

  for (const Function* function : module.functions()) table[function] = {false, false};
  for (const Function* function : steep) table[function].hasInfiniteSlopes = true;
  for (const Function* function : exported) table[function].passesConstants = true;
  for (const Function* function : usedBy(steep)) table[function] = {true, true};
}

Surroundings SurroundingsTable::of(const Function& function) const {
  auto found = table.find(&function);
  return found == table.end() ? Surroundings() : found->second;
}

ConstantZeros::ConstantZeros(const Function& function, const Activity& activity, Surroundings surroundings) {
  if (!surroundings.hasInfiniteSlopes) return;
  HiddenConstants constants(function, activity, surroundings.passesConstants);
  walk(function, [&](const Inst& inst) {
    if (inst.op != Op::Multiply && inst.op != Op::Divide) return;
    auto [left, right] = inst.as<op::Binary>();
    // A square needs no test: if its operand is a constant, whatever made it so passes no derivative.
    if (left == right || !activity.isActive(inst)) return;
    if (constants.mayBeZero(left)) cutOff.emplace(&inst, 1);
    if (inst.op == Op::Multiply && constants.mayBeZero(right)) cutOff.emplace(&inst, 0);
  });
}

} // namespace talus::autodiff
