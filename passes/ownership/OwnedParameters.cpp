// Makes a parameter `owned` where the function would otherwise copy it in order to change it.
//
//   func @set(%a: [Double], …) {           func @set(owned %a: [Double], …) {
//     %b = update %a[%i], %x         =>      %b = update %a[%i], %x
//
// Only for a private function that is never used but as the callee of an `apply`, since its type changes.
#include "ir/Views.h"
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
};

class ParameterInference {
public:
  explicit ParameterInference(Module& module) {
    for (Function* function : module.functions()) {
      callees[function].isKeptByCaller.resize(function->parameters.size());
      for (const Rule& rule : function->rules) callees[rule.thunk].escapes = true;
      if (!function->isDeclaration()) definitions.push_back(function);
    }
    for (const Conformance& conformance : module.conformances) callees[conformance.function].escapes = true;
    for (const Witness& witness : module.witnesses)
      for (const std::string* symbol : {&witness.original, &witness.jvp, &witness.vjp})
        callees[module.findFunction(*symbol)].escapes = true;
    for (Function* function : definitions) findReferences(*function);
  }

  void run() {
    if (std::ranges::none_of(definitions, [&](Function* function) { return isCandidate(*function); })) return;
    for (Function* function : definitions) findKeptArguments(*function);
    std::vector<Function*> pending = definitions;
    std::unordered_set<Function*> isPending(pending.begin(), pending.end());
    while (!pending.empty()) {
      Function* function = pending.back();
      pending.pop_back();
      isPending.erase(function);
      if (!isCandidate(*function) || !infer(*function)) continue;
      for (Function* caller : callees[function].callers)
        if (isPending.insert(caller).second) pending.push_back(caller);
    }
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
           std::ranges::any_of(function.parameters, isBorrowed);
  }

  static Lifetimes lifetimesIfAllOwned(Function& function) {
    std::vector<Parameter> declared = function.parameters;
    for (Parameter& parameter : function.parameters) parameter.owned = true;
    Lifetimes lifetimes = findLifetimes(function, Borrows(function, {}));
    function.parameters = std::move(declared);
    return lifetimes;
  }

  void findKeptArguments(Function& caller) {
    Lifetimes lifetimes = lifetimesIfAllOwned(caller);
    walk(caller, [&](const Inst& inst) {
      Function* target = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
      if (!target || target->isDeclaration()) return;
      const Values& ending = lifetimes.actions[&inst].endAfter;
      ValueSpan arguments = Call(inst).arguments;
      for (size_t i = 0; i < arguments.size(); ++i) {
        Value* argument = arguments[i];
        if (argument->type.isTrivial()) continue;
        bool isParameter =
            argument->index < caller.parameters.size() && caller.entry().arguments[argument->index] == argument;
        // A recursive call that passes a parameter in its own place will own it if the function does.
        bool isPassedOn = target == &caller && argument->index == i;
        bool isLent = isParameter && !caller.parameters[argument->index].owned && !isPassedOn;
        if (isLent || std::ranges::find(ending, argument) == ending.end()) callees[target].isKeptByCaller[i] = true;
      }
    });
  }

  /// Makes a parameter `owned` if the function would consume it. But a caller that keeps its argument must then copy it
  /// for every call, so where there is such a caller, the function must consume it on every path.
  bool infer(Function& function) {
    Lifetimes lifetimes = lifetimesIfAllOwned(function);
    Callee& callee = callees[&function];
    bool changed = false;
    for (Value* argument : function.entry().arguments) {
      Parameter& parameter = function.parameters[argument->index];
      if (parameter.owned || !lifetimes.isMoved[argument]) continue;
      if (lifetimes.isDestroyed[argument] && callee.isKeptByCaller[argument->index]) continue;
      changed = parameter.owned = true;
    }
    if (changed)
      for (Value* reference : callee.references) reference->type = function.type();
    return changed;
  }

  std::vector<Function*> definitions;
  std::unordered_map<const Function*, Callee> callees;
};

} // namespace

void inferOwnedParameters(Module& module) { ParameterInference(module).run(); }

} // namespace talus::ownership
