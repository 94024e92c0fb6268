#include "passes/autodiff/reverse/Arrange.h"

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/autodiff/reverse/Places.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

/// In instructions. A function that has grown this large keeps its calls.
constexpr size_t largestInliner = 5000;

bool hasArrays(ValueSpan values) { return std::ranges::any_of(typesOf(values), &Type::isArray); }

/// Whether the reverse of this very instruction may need an array whole. The library's rules, which are for
/// factorizations, cost more than a copy anyway.
bool mayNeedWholeArray(const Inst& inst) {
  if (auto rule = inst.match<op::WithRule>()) {
    auto closure = rule->closure->match<op::Closure>();
    return closure && hasArrays(closure->captures) && inst.has(Linear);
  }
  if (!isCall(inst.op) || !hasArrays(Call(inst).arguments)) return false;
  const Function* callee = Call(inst).direct();
  if (inst.op != Op::Apply) return inst.op == Op::Vjp || inst.op == Op::ParallelMap;
  return callee && mustStayWhole(*callee) && !callee->isLibrary;
}

class WholeArrayInliner {
public:
  WholeArrayInliner(Differentiator& differentiator, Function& function)
      : differentiator(differentiator), function(function) {}

  bool run() {
    findCalls(function.entry(), /*isNeeded=*/false);
    if (calls.empty()) return false;
    size_t size = sizeOf(function.entry());
    bool changed = false;
    Rewriter rewriter(function);
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (!calls.contains(&inst)) return true;
      Function& callee = *Call(inst).direct();
      size_t growth = sizeOf(callee.entry());
      if (size + growth > largestInliner) return true;
      size += growth;
      differentiator.settleQueries(callee);
      rewriter.replace(inst.results, inlineBody(builder, callee, Call(inst).arguments));
      changed = true;
      return false;
    });
    return changed;
  }

private:
  /// The callee, if its body may take the place of the call.
  Function* plainCallee(const Inst& inst) const {
    Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
    bool isPlain = callee && !callee->isDeclaration() && !mustStayWhole(*callee) && hasArrays(Call(inst).arguments);
    return isPlain && !differentiator.effects.isRecursive(*callee) ? callee : nullptr;
  }

  bool needsWholeArray(const Block& block) {
    bool found = false;
    walk(block, [&](const Inst& inst) {
      const Function* callee = plainCallee(inst);
      found = found || mayNeedWholeArray(inst) || (callee && needsWholeArray(*callee));
    });
    return found;
  }

  bool needsWholeArray(const Function& callee) {
    if (auto known = needs.find(&callee); known != needs.end()) return known->second;
    needs[&callee] = false;
    return needs[&callee] = needsWholeArray(callee.entry());
  }

  /// `isNeeded` tells that the block is in a loop which changes an array, and somewhere needs one whole.
  void findCalls(const Block& block, bool isNeeded) {
    auto ownsArray = [](const Parameter& parameter) { return parameter.owned && parameter.type.isArray(); };
    for (const Inst* inst : block.insts) {
      const Function* callee = isNeeded ? plainCallee(*inst) : nullptr;
      if (callee && (std::ranges::any_of(callee->parameters, ownsArray) || needsWholeArray(*callee)))
        calls.insert(inst);
      bool isNeededInside = isNeeded || (isLoop(*inst) && hasArrays(inst->results) && needsWholeArray(inst->body()));
      for (const Region& region : inst->regions) findCalls(*region.front(), isNeededInside);
    }
  }

  Differentiator& differentiator;
  Function& function;
  std::unordered_map<const Function*, bool> needs;
  std::unordered_set<const Inst*> calls;
};

Value* remade(Builder& builder, Value* value) {
  auto aggregate = value->match<op::Aggregate>();
  if (!aggregate) return value;
  Values fields;
  for (Value* field : aggregate->fields) fields.push_back(remade(builder, field));
  return builder.value(op::Aggregate{fields}, value->type);
}

/// The adjoint of an element goes straight to the fields that it was made from. So those must be what a region uses,
/// and not an aggregate of them from outside it.
void remakeAggregates(Function& function) {
  Rewriter(function).run([](Builder& builder, Inst& inst) {
    if (inst.op == Op::Aggregate) return false;
    for (Value*& operand : inst.operands) operand = remade(builder, operand);
    return true;
  });
}

} // namespace

bool inlineAroundWholeArrays(Differentiator& differentiator, Function& function) {
  return WholeArrayInliner(differentiator, function).run();
}

bool arrangeArrays(Function& function) {
  bool usesArrays = false;
  walk(function, [&](const Inst& inst) { usesArrays = usesArrays || hasArrays(inst.operands); });
  if (!usesArrays) return false;
  remakeAggregates(function);
  ownership::prepareForMoves(function, [](Type type) { return type.isArray(); });
  separateChoosers(function);
  return true;
}

} // namespace talus::autodiff
