// Which bodies go into the module file.
#include "frontend/tilgen/Steps.h"

#include <algorithm>
#include <unordered_set>

namespace talus::tilgen {
namespace {

class Traveller {
public:
  explicit Traveller(Module& module) : module(module) {}

  void run() {
    for (Function* function : module.functions()) {
      if (function->travels) takeAlong(*function);
      bool sharesRules = std::ranges::count(function->rules, Linkage::Public, &Rule::linkage) != 0;
      // A rule for any other function of another module is exported as a witness.
      bool hasNoWitness = function->travels || function->convention != Convention::Talus;
      if (function->isDeclaration() && sharesRules && hasNoWitness) takeRules(*function);
    }
    while (!pending.empty()) {
      Function& function = *pending.back();
      pending.pop_back();
      takeRules(function);
      walk(function, [&](const Inst& inst) { visit(inst); });
    }
    for (Global& global : module.globals)
      if (globalsRead.contains(global.name)) global.linkage = Linkage::Public;
  }

private:
  void takeAlong(Function& function) {
    if (function.isDeclaration() || !taken.insert(&function).second) return;
    function.travels = true;
    pending.push_back(&function);
  }

  /// A body that travels keeps the rules that its own module saw. An importer differentiates and transposes them, so
  /// it needs their code even if they are public.
  void takeRules(const Function& function) {
    for (const Rule& rule : function.rules) {
      bool isExported = rule.linkage == Linkage::Public && !function.travels && !function.isDeclaration();
      if (isExported) continue;
      takeAlong(*rule.thunk);
      walk(*rule.thunk, [&](const Inst& inst) {
        if (inst.op == Op::FunctionRef) takeAlong(*inst.attributes.function);
      });
    }
  }

  void visit(const Inst& inst) {
    if (inst.op == Op::GlobalGet) globalsRead.insert(inst.attributes.text);
    if (inst.op != Op::FunctionRef) return;
    Function& callee = *inst.attributes.function;
    if (callee.linkage == Linkage::Private)
      takeAlong(callee);
    else
      takeRules(callee);
  }

  Module& module;
  std::unordered_set<const Function*> taken;
  std::vector<Function*> pending;
  std::unordered_set<std::string_view> globalsRead;
};

} // namespace

void markTravellers(Module& module) { Traveller(module).run(); }

} // namespace talus::tilgen
