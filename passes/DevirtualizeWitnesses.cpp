// Turns a lookup in a witness into a direct reference, so that the derivative of an imported function is called
// without its run-time table.
//
//   %d = differentiability_witness_function [vjp] [wrt 0] "Lib" @Lib.f   =>   %d = function_ref @Lib.f.$vjp
//
// Only if this module defines the witness, or may read its definition from the module that does.
#include "passes/Passes.h"

namespace talus {
namespace {

class Devirtualizer {
public:
  explicit Devirtualizer(Module& module) : module(module) {
    for (Witness& witness : module.witnesses) witnesses.emplace(intern(witness.original), &witness);
  }

  bool run() {
    // By index, since `devirtualize` declares functions.
    for (size_t i = 0, count = module.functions().size(); i < count; ++i)
      walk(*module.functions()[i], [&](Inst& inst) {
        if (inst.op == Op::WitnessFunction) devirtualize(inst);
      });
    return changed;
  }

private:
  Witness* witnessOf(const Inst& lookup) const {
    const Function* original = lookup.as<op::WitnessFunction>().original;
    for (auto [entry, end] = witnesses.equal_range(original->name); entry != end; ++entry)
      if (entry->second->isNamedBy(lookup)) return entry->second;
    return nullptr;
  }

  bool load(Witness& witness) {
    ModuleReader* home = module.importedModules ? module.importedModules->find(witness.home) : nullptr;
    bool isLoaded = home && home->loadDefinition(witness);
    changed |= isLoaded;
    return isLoaded;
  }

  void devirtualize(Inst& lookup) {
    Witness* witness = witnessOf(lookup);
    if (!witness || (!witness->isDefinition && !load(*witness))) return;
    const std::string& symbol = witness->member(lookup.as<op::WitnessFunction>().mode);
    if (symbol.empty()) return;
    Type type = lookup.result()->type;
    Function* derivative = module.findFunction(symbol);
    if (!derivative)
      derivative = module.createFunction({.name = symbol,
                                          .home = witness->home,
                                          .linkage = Linkage::Public,
                                          .parameters = type.parameters(),
                                          .results = type.results()});
    if (derivative->type() != type) return;
    lookup.become(op::FunctionRef{derivative});
    changed = true;
  }

  Module& module;
  std::unordered_multimap<std::string_view, Witness*> witnesses;
  bool changed = false;
};

} // namespace

bool devirtualizeWitnesses(Module& module, PassContext& /*context*/) { return Devirtualizer(module).run(); }

} // namespace talus
