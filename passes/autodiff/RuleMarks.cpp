#include "passes/autodiff/RuleMarks.h"

#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/autodiff/OutsideCalls.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

using FunctionSet = std::unordered_set<Function*>;

bool holdsFunction(Type root) {
  // A type may hold itself, in an array.
  std::unordered_set<const void*> seen;
  for (std::vector<Type> pending{root}; !pending.empty();) {
    Type type = pending.back();
    pending.pop_back();
    if (type.is(TypeKind::Function)) return true;
    if (!seen.insert(type.identity()).second) continue;
    if (type.isArray()) pending.push_back(type.element());
    if (type.isAggregate()) pending.insert(pending.end(), type.fields().begin(), type.fields().end());
  }
  return false;
}

bool takesFunction(const Function& function) {
  return std::ranges::any_of(function.parameters, holdsFunction, &Parameter::type);
}

/// Leaves out the functions that it names. The code of another module, or behind a global, may do anything.
bool leavesTalusItself(const Function& function) {
  if (function.convention == Convention::C) return isOutsideFunction(function);
  if (function.convention == Convention::Runtime) {
    std::optional<RuntimeFunction> known = runtimeFunctionNamed(function.name);
    using enum RuntimeFunction;
    return known == Now || known == ReadMatrix || known == WriteMatrix || known == ReadTensor || known == WriteTensor ||
           known == ReadLines || known == ReadSparseMatrix || known == WriteSparseMatrix;
  }
  bool leaves = function.isDeclaration() && !function.isPure;
  walk(function, [&](const Inst& inst) {
    leaves |= inst.op == Op::WitnessFunction || (inst.op == Op::GlobalGet && holdsFunction(inst.result()->type));
  });
  return leaves;
}

/// The functions that may reach C, a file or the clock, through the functions that they name or through their rules.
FunctionSet functionsThatLeaveTalus(const Module& module) {
  std::unordered_map<const Function*, std::vector<Function*>> users;
  std::vector<Function*> pending;
  for (Function* function : module.functions()) {
    for (Function* named : referencedFunctions(*function)) users[named].push_back(function);
    for (const Rule& rule : function->rules) users[rule.thunk].push_back(function);
    if (leavesTalusItself(*function) || (!function->rules.empty() && takesFunction(*function)))
      pending.push_back(function);
  }
  FunctionSet leaving(pending.begin(), pending.end());
  while (!pending.empty()) {
    Function* function = pending.back();
    pending.pop_back();
    for (Function* user : users[function])
      if (leaving.insert(user).second) pending.push_back(user);
  }
  return leaving;
}

void markBody(Module& module, Function& function) {
  Builder builder(function, function.entry(), function.location);
  Builder start = builder.atStartOf(function.entry());
  callRuntime(module, start, RuntimeFunction::BeginRule);
  Builder end = builder.beforeTerminatorOf(function.entry());
  callRuntime(module, end, RuntimeFunction::EndRule);
}

void markCalls(Module& module, Function& function, Block& block, const FunctionSet& callees) {
  for (Inst* inst : std::exchange(block.insts, {})) {
    for (const Region& region : inst->regions) markCalls(module, function, *region.front(), callees);
    bool isMarked = inst->op == Op::Apply && callees.contains(Call(*inst).direct());
    Builder builder(function, block, inst->location);
    if (isMarked) callRuntime(module, builder, RuntimeFunction::BeginRule);
    builder.insert(*inst);
    if (isMarked) callRuntime(module, builder, RuntimeFunction::EndRule);
  }
}

bool hasMarks(const Module& module) { return module.findFunction(symbolOf(RuntimeFunction::BeginRule)) != nullptr; }

} // namespace

bool markRules(Module& module) {
  auto hasRules = [](const Function* function) { return !function->rules.empty(); };
  if (hasMarks(module) || std::ranges::none_of(module.functions(), hasRules)) return false;
  FunctionSet leaving = functionsThatLeaveTalus(module);
  FunctionSet marked;
  for (Function* function : leaving) {
    if (hasRules(function)) marked.insert(function);
    for (const Rule& rule : function->rules) marked.insert(rule.thunk);
  }
  FunctionSet declared = marked;
  std::erase_if(declared, [](const Function* function) { return !function->isDeclaration(); });
  // A copy, since the marks add declarations to the module.
  for (Function* function : std::vector(module.functions().begin(), module.functions().end())) {
    if (function->isDeclaration()) continue;
    if (marked.contains(function)) markBody(module, *function);
    if (!declared.empty()) markCalls(module, *function, function->entry(), declared);
  }
  return hasMarks(module);
}

Values inRuleClosure(Differentiator& differentiator, Builder& builder, const Inst& use, FunctionRef<Values()> emit) {
  auto closure = use.as<op::WithRule>().closure->match<op::Closure>();
  const Function* code = closure ? directFunction(closure->code) : nullptr;
  if (!hasMarks(differentiator.module) || (code && !differentiator.effects.of(*code).writes)) return emit();
  callRuntime(differentiator.module, builder, RuntimeFunction::BeginRuleClosure);
  Values results = emit();
  callRuntime(differentiator.module, builder, RuntimeFunction::EndRule);
  return results;
}

} // namespace talus::autodiff
