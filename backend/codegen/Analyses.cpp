#include "backend/codegen/Analyses.h"

#include "ir/DerivedNames.h"
#include "ir/Views.h"
#include "passes/analysis/Costs.h"
#include "passes/opt/FunctionFacts.h"

#include <llvm/Support/CommandLine.h>

#include <utility>

namespace talus::codegen {
namespace {

llvm::cl::opt<size_t> largestOptimizedPieces("talus-optimized-pieces", llvm::cl::init(20'000),
                                             llvm::cl::desc("The most instructions in pieces that LLVM optimizes"));
/// So many values fit no registers, however well they are allocated.
constexpr size_t mostValuesAtOnce = 2000;

using Edges = std::unordered_map<const Function*, std::vector<const Function*>>;

/// Removes each function that no edge from a remaining one reaches, again and again. A cycle is never removed.
void peelUnreached(std::unordered_set<const Function*>& remaining, Edges& edges) {
  std::unordered_map<const Function*, size_t> incoming;
  for (const Function* function : remaining)
    for (const Function* target : edges[function]) ++incoming[target];
  std::vector<const Function*> unreached;
  for (const Function* function : remaining)
    if (incoming[function] == 0) unreached.push_back(function);
  while (!unreached.empty()) {
    const Function* function = unreached.back();
    unreached.pop_back();
    if (!remaining.erase(function)) continue;
    for (const Function* target : edges[function])
      if (--incoming[target] == 0) unreached.push_back(target);
  }
}

/// The array whose elements the instruction stores to, or null.
Value* arrayWrittenBy(const Inst& inst) {
  if (auto append = inst.match<op::ArrayAppend>()) return append->array;
  return changedInPlace(inst);
}

/// Whether memory may pass between the instruction's values and the arena or the globals. What an instruction
/// consumes without giving a result, it either stores there or destroys.
bool reachesArena(const Inst& inst) {
  Gives gives = infoOf(inst.op).gives;
  if (gives == Gives::Nothing) return inst.op != Op::Destroy;
  return gives == Gives::PartOfGlobal || gives == Gives::PartsOfArena || isCall(inst.op);
}

} // namespace

std::unordered_set<const Function*> findRecursiveFunctions(const Module& module) {
  Edges callees;
  Edges callers;
  for (const Function* function : module.functions())
    walk(*function, [&](const Inst& inst) {
      auto reference = inst.match<op::FunctionRef>();
      if (!reference) return;
      callees[function].push_back(reference->function);
      callers[reference->function].push_back(function);
    });
  std::unordered_set<const Function*> remaining(module.functions().begin(), module.functions().end());
  peelUnreached(remaining, callees);
  peelUnreached(remaining, callers);
  return remaining;
}

std::unordered_set<const Function*> findUnoptimizedFunctions(const Module& module) {
  std::unordered_set<const Function*> pieces;
  std::unordered_set<const Function*> found;
  size_t sizeOfPieces = 0;
  for (const Function* function : module.functions()) {
    if (function->isDeclaration()) continue;
    bool hasLoop = false;
    bool isWide = function->parameters.size() + function->results.size() > mostValuesAtOnce;
    walk(*function, [&](const Inst& inst) {
      bool holdsMany = inst.op != Op::ArrayLiteral && inst.operands.size() + inst.results.size() > mostValuesAtOnce;
      isWide |= holdsMany;
      hasLoop |= isLoop(inst) && !holdsMany;
    });
    if (hasLoop) continue;
    // A trace is little but calls of the runtime.
    if (isWide || function->name.find(suffix::trace) != std::string::npos) {
      found.insert(function);
    } else if (function->neverInline && function->sourceName.empty()) {
      // A piece is known by being `never_inline` with no name in the source.
      pieces.insert(function);
      sizeOfPieces += sizeOf(function->entry()) + function->parameters.size();
    }
  }
  if (sizeOfPieces > largestOptimizedPieces) found.merge(pieces);
  return found;
}

bool prefersNarrowRegisters(const Function& function) {
  auto holdsLanes = [](Type type) { return type.is(TypeKind::Lanes); };
  // Both sides of a call must agree on the registers that pass its lanes.
  auto passesLanes = [&](Type callee) {
    return std::ranges::any_of(callee.parameters(), holdsLanes, &Parameter::type) ||
           std::ranges::any_of(callee.results(), holdsLanes);
  };
  bool hasLanes = false;
  bool mustAgree = passesLanes(function.type());
  walk(function, [&](const Inst& inst) {
    hasLanes |= !inst.results.empty() && holdsLanes(inst.result()->type);
    mustAgree |= isCall(inst.op) && passesLanes(Call(inst).callee->type);
  });
  return hasLanes && !mustAgree && !needsWidestRegisters(function);
}

ArrayFamilies::ArrayFamilies(const Inst& loop) {
  joinLoop(loop);
  walk(loop.body(), [&](const Inst& inst) { visit(inst); });
  walk(loop.body(), [&](const Inst& inst) {
    if (Value* array = arrayWrittenBy(inst)) written.emplace(familyOf(array), written.size());
  });
}

size_t ArrayFamilies::writtenIndexOf(const Value* array) {
  auto found = written.find(familyOf(array));
  return found == written.end() ? written.size() : found->second;
}

void ArrayFamilies::visit(const Inst& inst) {
  if (isLoop(inst)) return joinLoop(inst);
  if (inst.op == Op::If) {
    for (Value* result : inst.results)
      for (size_t arm : {0, 1}) join(result, Choice(inst).yielded(arm, result));
    return;
  }
  if (inst.op == Op::Yield) return;
  // Any result may get its memory from an operand that is consumed, or that lends a part.
  Values involved = inst.results;
  for (size_t i = 0; i < inst.operands.size(); ++i)
    if (consumesOperand(inst, i) || isBorrowedResult(inst, 0)) involved.push_back(inst.operands[i]);
  std::erase_if(involved, [](const Value* value) { return value->type.isTrivial(); });
  for (const Value* value : involved) join(value, reachesArena(inst) ? nullptr : involved.front());
}

void ArrayFamilies::joinLoop(const Inst& inst) {
  Loop loop(inst);
  for (size_t i = 0; i < loop.carried.size(); ++i) {
    join(loop.carried[i], loop.initial[i]);
    join(loop.carried[i], loop.next[i]);
    join(loop.carried[i], inst.results[i]);
  }
}

void ArrayFamilies::join(const Value* first, const Value* second) {
  if (first->type.isTrivial()) return;
  first = familyOf(first);
  second = familyOf(second);
  if (first != second) parents[first] = second;
}

const Value* ArrayFamilies::familyOf(const Value* value) {
  const Value* root = value;
  for (auto parent = parents.find(root); parent != parents.end(); parent = parents.find(root)) root = parent->second;
  while (value != root) value = std::exchange(parents[value], root);
  return root;
}

} // namespace talus::codegen
