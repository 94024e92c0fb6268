// Decides which bodies travel: which go into the module file, for importers to compile. What such a body refers to
// must be in an importer's reach, so its private callees and its rules travel too, and its globals become public.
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
      // A public rule for an imported function is exported as a witness. Where that cannot be, its code travels.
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
        if (auto reference = inst.match<op::FunctionRef>()) takeAlong(*reference->function);
      });
    }
  }

  void visit(const Inst& inst) {
    if (auto read = inst.match<op::GlobalGet>()) globalsRead.insert(read->global);
    if (inst.op != Op::FunctionRef) return;
    Function& callee = *inst.as<op::FunctionRef>().function;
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
