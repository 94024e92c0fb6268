#include "passes/autodiff/Activity.h"

#include "ir/Views.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Slopes.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

bool isClosure(Type type) { return type.is(TypeKind::Function) && type.functionKind() != FunctionKind::Thin; }
bool isText(Type type) { return type.is(TypeKind::String); }

bool holds(Type type, bool (*isWanted)(Type), std::vector<Type>& enclosing) {
  if (isWanted(type)) return true;
  if (type.isArray()) return holds(type.element(), isWanted, enclosing);
  if (!type.isAggregate() || std::ranges::find(enclosing, type) != enclosing.end()) return false;
  enclosing.push_back(type);
  return std::ranges::any_of(type.fields(), [&](Type field) { return holds(field, isWanted, enclosing); });
}

bool holds(Type type, bool (*isWanted)(Type)) {
  std::vector<Type> enclosing;
  return holds(type, isWanted, enclosing);
}

/// The callee of a plain, direct call, whose `Dependences` are then the call's too. Null for anything else.
const Function* plainCallee(const Inst& inst) {
  bool isPlain = inst.op == Op::Apply || inst.is<op::AnyMap>();
  return isPlain ? Call(inst).direct() : nullptr;
}

/// Whether a result is text that is unlikely to show this parameter's numbers. A function that gives numbers too makes
/// a record with a name, and one that takes text and numbers in one value picks the names out.
bool isNameBesideNumbers(const Function& function, size_t result, size_t parameter) {
  Type given = function.parameters[parameter].type;
  if (function.results[result].holdsFloats() || !holdsText(function.results[result]) || !given.holdsFloats())
    return false;
  return holdsText(given) || std::ranges::any_of(function.results, &Type::holdsFloats);
}

/// The data flow between the values of one function that can vary.
class DataFlow {
public:
  DataFlow(const Function& function, Dependences& dependences)
      : dependences(dependences), successors(function.valueCount()), predecessors(function.valueCount()) {
    walk(function, [&](const Inst& inst) { addFlows(inst); });
  }

  std::vector<bool> reachedFrom(const Values& values) const { return search(values, successors); }
  std::vector<bool> reaching(const Values& values) const { return search(values, predecessors); }

private:
  using Edges = std::vector<std::vector<unsigned>>;

  /// A closure counts as varying with its captures. Otherwise a derivative that passes through one would silently be
  /// zero, where it must be refused.
  bool canVary(Type type) const {
    if (type.holdsFloats() || holds(type, isClosure)) return true;
    return dependences.carriers == Carriers::NumbersAndText && holds(type, isText);
  }

  std::vector<bool> search(const Values& values, const Edges& edges) const {
    std::vector<bool> found(edges.size());
    std::vector<unsigned> pending;
    for (Value* value : values)
      if (canVary(value->type)) pending.push_back(value->id);
    while (!pending.empty()) {
      unsigned id = pending.back();
      pending.pop_back();
      if (found[id]) continue;
      found[id] = true;
      pending.insert(pending.end(), edges[id].begin(), edges[id].end());
    }
    return found;
  }

  void flow(Value* from, Value* to) {
    if (!canVary(from->type) || !canVary(to->type)) return;
    successors[from->id].push_back(to->id);
    predecessors[to->id].push_back(from->id);
  }

  void flowPairwise(ValueSpan from, ValueSpan to) {
    for (size_t i = 0; i < to.size(); ++i) flow(from[i], to[i]);
  }

  void flowEachToAll(ValueSpan from, ValueSpan to) {
    for (Value* source : from)
      for (Value* target : to) flow(source, target);
  }

  void addFlows(const Inst& inst) {
    if (inst.op == Op::WithoutDerivative || inst.op == Op::Trace || isStep(inst)) return;
    // The name in an array of names and numbers does not vary with the numbers.
    if (inst.op == Op::Extract && isText(inst.result()->type) && Access(inst).base->type.holdsFloats()) return;
    if (inst.op == Op::If) {
      for (const Block* arm : Choice(inst).arms) flowPairwise(arm->outputs(), inst.results);
    } else if (isLoop(inst)) {
      Loop loop(inst);
      flowPairwise(loop.initial, loop.carried);
      flowPairwise(loop.next, loop.carried);
      flowPairwise(loop.carried, inst.results);
    } else if (auto rule = inst.match<op::WithRule>()) {
      flowEachToAll(rule->arguments, inst.results);
    } else if (const Function* callee = plainCallee(inst)) {
      ValueSpan arguments = Call(inst).arguments;
      for (size_t result = 0; result < inst.results.size(); ++result)
        for (size_t i = 0; i < arguments.size(); ++i)
          if (dependences.depends(*callee, result, i)) flow(arguments[i], inst.results[result]);
    } else {
      // Too many flows are safe for any instruction: a transform must then differentiate it, or refuse it.
      flowEachToAll(inst.operands, inst.results);
    }
  }

  Dependences& dependences;
  Edges successors;
  Edges predecessors;
};

} // namespace

bool holdsText(Type type) { return holds(type, isText); }

bool Dependences::depends(const Function& function, size_t result, size_t parameter) {
  if (isOpaque(function)) return carriers == Carriers::Numbers || !isNameBesideNumbers(function, result, parameter);
  auto [entry, isNew] = summaries.try_emplace(&function);
  auto& summary = entry->second;
  if (isNew) {
    DataFlow graph(function, *this);
    std::vector<std::vector<bool>> rows;
    for (Value* returned : function.entry().outputs()) {
      std::vector<bool> reaches = graph.reaching({returned});
      rows.emplace_back();
      for (Value* argument : function.entry().arguments) rows.back().push_back(reaches[argument->id]);
    }
    summary = std::move(rows);
  }
  return !summary || (*summary)[result][parameter];
}

Activity::Activity(const Function& function, const Indices& parameters, const Indices& results,
                   Dependences& dependences)
    : dependences(&dependences) {
  DataFlow graph(function, dependences);
  varied = graph.reachedFrom(pick(function.entry().arguments, parameters));
  useful = graph.reaching(pick(function.entry().outputs(), results));
}

bool Activity::isActive(const Inst& inst) const {
  return std::ranges::any_of(inst.results, [&](Value* result) { return isActive(result); });
}

Indices Activity::activeAmong(ValueSpan values) const {
  Indices positions;
  for (size_t i = 0; i < values.size(); ++i)
    if (isActive(values[i])) positions.push_back(static_cast<int>(i));
  return positions;
}

Indices Activity::activeArguments(const Inst& call) const {
  Indices positions = activeAmong(Call(call).arguments);
  const Function* callee = plainCallee(call);
  if (!callee) return positions;
  Indices results = activeAmong(call.results);
  std::erase_if(positions, [&](int position) {
    return std::ranges::none_of(results, [&](int result) { return dependences->depends(*callee, result, position); });
  });
  return positions;
}

} // namespace talus::autodiff
