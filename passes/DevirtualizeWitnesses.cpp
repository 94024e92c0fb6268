// Turns each witness lookup whose definition is in reach into a `function_ref`.
#include "passes/Passes.h"

namespace talus {
namespace {

class Devirtualizer {
public:
  explicit Devirtualizer(Module& module) : module(module) {
    for (Witness& witness : module.witnesses) witnesses.emplace(intern(witness.original), &witness);
  }

  bool run() {
    // Declarations are added on the way.
    for (size_t i = 0, count = module.functions().size(); i < count; ++i)
      walk(*module.functions()[i], [&](Inst& inst) {
        if (inst.op == Op::WitnessFunction) devirtualize(inst);
      });
    return changed;
  }

private:
  Witness* witnessOf(const Inst& lookup) const {
    for (auto [entry, end] = witnesses.equal_range(lookup.attributes.function->name); entry != end; ++entry)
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
    const std::string& symbol = lookup.derivativeKind() == DerivativeKind::Jvp ? witness->jvp : witness->vjp;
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
    lookup.op = Op::FunctionRef;
    lookup.attributes = {.function = derivative, .flags = lookup.attributes.flags};
    changed = true;
  }

  Module& module;
  std::unordered_multimap<std::string_view, Witness*> witnesses;
  bool changed = false;
};

} // namespace

bool devirtualizeWitnesses(Module& module, PassContext& /*context*/) { return Devirtualizer(module).run(); }

} // namespace talus
