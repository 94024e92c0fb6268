// Makes a parameter `owned` where the function would otherwise copy it in order to change it.
//
//   func @set(%a: [Double], …) {           func @set(owned %a: [Double], …) {
//     %b = update %a[%i], %x         =>      %b = update %a[%i], %x
//
// Only for a private function that is never used but as the callee of an `apply`, since its type changes.
//
// `ownership` does this last of all. The pass `infer-moves` does it before differentiation, for the functions that
// will be differentiated and can give an array back: the adjoint of an owned array moves too, in O(1).
#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/Passes.h"
#include "passes/analysis/CallGraph.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/ownership/Lifetimes.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>
#include <unordered_set>

namespace talus::ownership {
namespace {

struct Callee {
  /// It is used in some way other than a direct call, so its signature must stay.
  bool escapes = false;
  std::vector<Value*> references;
  std::vector<Function*> callers;
  /// For each parameter, whether some call needs its argument afterwards, or does not own it.
  std::vector<bool> isKeptByCaller;
  /// For each parameter, whether some call is the last use of its argument.
  std::vector<bool> isLastUse;
};

class ParameterInference {
public:
  /// Given `early`, only those functions change, and their bodies need not have been prepared for moves.
  ParameterInference(Module& module, const std::unordered_set<const Function*>* early) : early(early) {
    for (Function* function : module.functions()) {
      callees[function].isKeptByCaller.resize(function->parameters.size());
      callees[function].isLastUse.resize(function->parameters.size());
      for (const Rule& rule : function->rules) callees[rule.thunk].escapes = true;
      if (!function->isDeclaration()) definitions.push_back(function);
    }
    for (const Conformance& conformance : module.conformances) callees[conformance.function].escapes = true;
    for (const Witness& witness : module.witnesses)
      for (const std::string* symbol : {&witness.original, &witness.jvp, &witness.vjp, &witness.trace})
        callees[module.findFunction(*symbol)].escapes = true;
    for (Function* function : definitions) findReferences(*function);
  }

  /// Gives whether any function changed.
  bool run() {
    std::unordered_set<const Function*> seen;
    for (Function* function : definitions)
      for (Function* caller : isCandidate(*function) ? callees[function].callers : std::vector<Function*>())
        if (seen.insert(caller).second) findKeptArguments(*caller);

    bool changed = false;
    std::vector<Function*> pending = definitions;
    std::unordered_set<Function*> isPending(pending.begin(), pending.end());
    while (!pending.empty()) {
      Function* function = pending.back();
      pending.pop_back();
      isPending.erase(function);
      if (!isCandidate(*function) || !infer(*function)) continue;
      changed = true;
      for (Function* caller : callees[function].callers)
        if (isPending.insert(caller).second) pending.push_back(caller);
    }
    return changed;
  }

private:
  void findReferences(Function& caller) {
    walk(caller, [&](const Inst& inst) {
      if (auto reference = inst.match<op::FunctionRef>()) {
        callees[reference->function].references.push_back(inst.result());
        callees[reference->function].callers.push_back(&caller);
      } else if (const Function* named = inst.namedFunction()) {
        callees[named].escapes = true;
      }
      ValueSpan passed = inst.op == Op::Apply ? Call(inst).arguments : ValueSpan(inst.operands);
      for (const Value* value : passed)
        if (const Function* function = directFunction(value)) callees[function].escapes = true;
    });
  }

  bool isCandidate(const Function& function) {
    auto isBorrowed = [](const Parameter& parameter) { return !parameter.owned && !parameter.type.isTrivial(); };
    return function.linkage == Linkage::Private && !callees[&function].escapes &&
           (!early || early->contains(&function)) && std::ranges::any_of(function.parameters, isBorrowed);
  }

  /// The function as `ownership` will find it.
  Function& preparedBody(Function& function) {
    if (!early) return function;
    std::unique_ptr<Function>& copy = previews[&function];
    if (copy) return *copy;
    copy = std::make_unique<Function>(FunctionHeader(function));
    copy->blocks = Cloner().cloneRegion(Builder(*copy, *copy->createBlock()), function.blocks);
    prepareForMoves(*copy, [](Type type) { return !type.isTrivial(); });
    walk(*copy, [&](const Inst& inst) {
      if (inst.op == Op::FunctionRef) callees[inst.namedFunction()].references.push_back(inst.result());
    });
    return *copy;
  }

  static Lifetimes lifetimesIfAllOwned(Function& function) {
    std::vector<Parameter> declared = function.parameters;
    for (Parameter& parameter : function.parameters) parameter.owned = true;
    Lifetimes lifetimes = findLifetimes(function, Borrows(function, {}));
    function.parameters = std::move(declared);
    return lifetimes;
  }

  void findKeptArguments(Function& caller) {
    Function& body = preparedBody(caller);
    Lifetimes lifetimes = lifetimesIfAllOwned(body);
    walk(body, [&](const Inst& inst) {
      Function* target = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
      if (!target || target->isDeclaration()) return;
      const Values& ending = lifetimes.actions[&inst].endAfter;
      ValueSpan arguments = Call(inst).arguments;
      for (size_t i = 0; i < arguments.size(); ++i) {
        Value* argument = arguments[i];
        if (argument->type.isTrivial()) continue;
        bool isParameter =
            argument->index < caller.parameters.size() && body.entry().arguments[argument->index] == argument;
        // A recursive call that passes a parameter in its own place will own it if the function does.
        bool isPassedOn = target == &caller && argument->index == i;
        bool isLent = isParameter && !caller.parameters[argument->index].owned && !isPassedOn;
        bool isLast = std::ranges::find(ending, argument) != ending.end();
        if (isLent || !isLast) callees[target].isKeptByCaller[i] = true;
        if (isLast) callees[target].isLastUse[i] = true;
      }
    });
  }

  /// Makes a parameter `owned` if the function would consume it. But a caller that keeps its argument must then copy it
  /// for every call, so where there is such a caller, the function must consume it on every path.
  bool infer(Function& function) {
    Function& body = preparedBody(function);
    Lifetimes lifetimes = lifetimesIfAllOwned(body);
    Callee& callee = callees[&function];
    bool changed = false;
    for (Value* argument : body.entry().arguments) {
      Parameter& parameter = function.parameters[argument->index];
      if (parameter.owned || !lifetimes.isMoved[argument]) continue;
      if (lifetimes.isDestroyed[argument] && callee.isKeptByCaller[argument->index]) continue;
      // A derivative can read a borrowed array again, where it must store the elements of an owned one.
      if (early && !(argument->type.isArray() && callee.isLastUse[argument->index])) continue;
      changed = parameter.owned = true;
    }
    if (changed)
      for (Value* reference : callee.references) reference->type = function.type();
    return changed;
  }

  const std::unordered_set<const Function*>* early;
  std::unordered_map<const Function*, std::unique_ptr<Function>> previews;
  std::vector<Function*> definitions;
  std::unordered_map<const Function*, Callee> callees;
};

} // namespace

void inferOwnedParameters(Module& module) { ParameterInference(module, nullptr).run(); }

} // namespace talus::ownership

bool talus::inferMoves(Module& module, PassContext& /*context*/) {
  std::vector<Function*> differentiated;
  for (Function* function : module.functions()) {
    if (!function->differentiable.empty()) differentiated.push_back(function);
    for (const Rule& rule : function->rules) differentiated.push_back(rule.thunk);
    walk(*function, [&](const Inst& inst) {
      auto bundle = inst.match<op::MakeDifferentiable>();
      auto closure = bundle ? bundle->original->match<op::Closure>() : std::nullopt;
      Function* callee = closure                     ? directFunction(closure->code)
                         : isDerivativeCall(inst.op) ? Call(inst).direct()
                                                     : nullptr;
      if (callee) differentiated.push_back(callee);
    });
  }
  std::unordered_set<const Function*> candidates;
  for (const Component& component : componentsBottomUp(differentiated))
    for (const Function* function : component.members)
      if (isStructured(*function) && !mustStayWhole(*function) &&
          std::ranges::any_of(function->results, &Type::isArray))
        candidates.insert(function);
  return !candidates.empty() && ownership::ParameterInference(module, &candidates).run();
}
