// Tells the readers of a top-level `let` what the initializer stores in it.
#include "passes/opt/Closures.h"
#include "passes/opt/OptimizerPasses.h"
#include "passes/opt/Rewriting.h"

#include <algorithm>

namespace talus {
namespace {

/// The one `global_set` of each global that has only one, outside any branch or loop of the initializer.
std::unordered_map<std::string_view, const Inst*> onlyStores(const Function& initializer) {
  std::unordered_map<std::string_view, unsigned> storeCounts;
  walk(initializer, [&](const Inst& inst) {
    if (inst.op == Op::GlobalSet) ++storeCounts[inst.attributes.text];
  });
  std::unordered_map<std::string_view, const Inst*> stores;
  for (const Inst* inst : initializer.entry().insts)
    if (inst->op == Op::GlobalSet && storeCounts[inst->attributes.text] == 1) stores[inst->attributes.text] = inst;
  return stores;
}

std::string_view captureName(std::string_view global, size_t capture) {
  return intern(format("{}.$capture{}", global, capture));
}

Function* initializerOf(const Module& module) {
  Function* initializer = module.findFunction(module.initializerName());
  return initializer && isStructured(*initializer) ? initializer : nullptr;
}

/// Gives each capture of a stored closure a global of its own.
void storeCaptures(Module& module, Builder& builder, std::string_view global, const Inst& closure) {
  for (size_t i = 1; i < closure.operands.size(); ++i) {
    std::string_view name = captureName(global, i);
    module.globals.push_back({.name = std::string(name), .type = closure.operands[i]->type, .isDefinition = true});
    builder.create(Op::GlobalSet, {closure.operands[i]}, {}, {.text = name});
  }
}

Value* loadClosure(Builder& builder, std::string_view global, Function& code, Type type) {
  Values captures;
  for (const Parameter& capture : std::span(code.parameters).subspan(type.parameters().size()))
    captures.push_back(
        builder.value(Op::GlobalGet, {}, capture.type, {.text = captureName(global, captures.size() + 1)}));
  return builder.closure(builder.functionRef(code), captures);
}

/// The globals that some code may read before the initializer has set them.
std::unordered_set<std::string_view> globalsReadEarly(const Module& module, const Function& initializer) {
  std::unordered_set<std::string_view> unset;
  for (const Global& global : module.globals)
    if (global.isDefinition) unset.insert(global.name);
  std::unordered_set<std::string_view> early;
  std::unordered_set<const Function*> reached;
  std::vector<const Function*> pending;
  auto reach = [&](const Function* function) {
    if (function && reached.insert(function).second) pending.push_back(function);
  };
  auto inspect = [&](const Inst& inst) {
    if (inst.op == Op::GlobalGet && unset.contains(inst.attributes.text)) early.insert(inst.attributes.text);
    reach(inst.attributes.function);
    if (inst.op != Op::WitnessFunction) return;
    for (const Witness& witness : module.witnesses)
      if (witness.isNamedBy(inst))
        for (const std::string& symbol : {witness.jvp, witness.vjp}) reach(module.findFunction(symbol));
  };
  for (const Inst* inst : initializer.entry().insts) {
    inspect(*inst);
    for (const Region& region : inst->regions) walk(*region.front(), inspect);
    while (!pending.empty()) {
      const Function* function = pending.back();
      pending.pop_back();
      walk(*function, inspect);
      for (const Rule& rule : function->rules) reach(rule.thunk);
    }
    if (inst->op == Op::GlobalSet) unset.erase(inst->attributes.text);
  }
  early.merge(unset);
  return early;
}

} // namespace

std::vector<Function*> publishClosureGlobals(Module& module, std::unordered_set<std::string_view>& published) {
  Function* initializer = initializerOf(module);
  if (!initializer) return {};
  auto stores = onlyStores(*initializer);
  std::unordered_map<std::string_view, Function*> codes;
  Rewriter(*initializer).run([&](Builder& builder, Inst& inst) {
    std::string_view global = inst.attributes.text;
    const Inst* closure =
        inst.op == Op::GlobalSet && stores.contains(global) ? knownClosure(inst.operands[0]) : nullptr;
    if (!closure || !published.insert(global).second) return true;
    if (!module.findGlobal(captureName(global, 1))) storeCaptures(module, builder, global, *closure);
    codes[global] = &codeOf(*closure);
    return true;
  });

  std::vector<Function*> readers;
  if (codes.empty()) return readers;
  for (Function* function : structuredFunctions(module)) {
    Rewriter rewriter(*function);
    rewriter.run([&](Builder& builder, Inst& inst) {
      auto code = inst.op == Op::GlobalGet ? codes.find(inst.attributes.text) : codes.end();
      if (code == codes.end()) return true;
      // The read stays, to stop a program that comes too early.
      builder.block->insts.push_back(&inst);
      rewriter.replace(inst.result(), loadClosure(builder, code->first, *code->second, inst.result()->type));
      readers.push_back(function);
      return false;
    });
  }
  return readers;
}

bool propagateGlobals(Module& module, PassContext&) {
  Function* initializer = initializerOf(module);
  if (!initializer) return false;
  auto stores = onlyStores(*initializer);
  auto early = globalsReadEarly(module, *initializer);
  bool changed = false;
  for (Function* function : structuredFunctions(module))
    walk(*function, [&](Inst& inst) {
      if (inst.op != Op::GlobalGet || early.contains(inst.attributes.text)) return;
      auto store = stores.find(inst.attributes.text);
      const Inst* constant = store == stores.end() ? nullptr : store->second->operands[0]->definedBy(Op::Constant);
      changed |= constant || !inst.has(Repeated);
      inst.attributes.flags |= Repeated;
      if (!constant) return;
      inst.op = Op::Constant;
      inst.attributes = constant->attributes;
    });
  return changed;
}

} // namespace talus
