// Tells the readers of a top-level `let` what the initializer stores in it. For a constant:
//
//   global_set "M.rate" (constant 0.5)
//   %r = global_get "M.rate"               =>   %r = constant 0.5
//
// For a closure, as a step of `resolve-closures`:
//
//   global_set "M.f" (closure @body, %k)        also: global_set "M.f.$capture1" %k
//   %f = global_get "M.f"                  =>   %f = closure @body, (global_get "M.f.$capture1")
//
// Only for a global that is set in one place, outside any branch or loop. A read that may come before that still stops.
#include "ir/edit/Rewriter.h"
#include "passes/opt/Closures.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/OptimizerPasses.h"

#include <algorithm>

namespace talus {
namespace {

/// The value of each global that has only one `global_set`, outside any branch or loop of the initializer.
std::unordered_map<std::string_view, const Value*> storedValues(const Function& initializer) {
  std::unordered_map<std::string_view, unsigned> storeCounts;
  walk(initializer, [&](const Inst& inst) {
    if (auto store = inst.match<op::GlobalSet>()) ++storeCounts[store->global];
  });
  std::unordered_map<std::string_view, const Value*> values;
  for (const Inst* inst : initializer.entry().insts)
    if (auto store = inst->match<op::GlobalSet>(); store && storeCounts[store->global] == 1)
      values[store->global] = store->value;
  return values;
}

std::string_view captureName(std::string_view global, size_t capture) {
  return intern(format("{}.$capture{}", global, capture + 1));
}

Function* initializerOf(const Module& module) {
  Function* initializer = module.findFunction(module.initializerName());
  return initializer && isStructured(*initializer) ? initializer : nullptr;
}

/// Gives each capture of a stored closure a global of its own.
void storeCaptures(Module& module, Builder& builder, std::string_view global, ValueSpan captures) {
  for (size_t i = 0; i < captures.size(); ++i) {
    std::string_view name = captureName(global, i);
    module.globals.push_back({.name = std::string(name), .type = captures[i]->type, .isDefinition = true});
    builder.create(op::GlobalSet{name, captures[i]});
  }
}

Value* loadClosure(Builder& builder, std::string_view global, Function& code, Type type) {
  Values captures;
  for (const Parameter& capture : std::span(code.parameters).subspan(type.parameters().size()))
    captures.push_back(builder.value(op::GlobalGet{captureName(global, captures.size())}, capture.type));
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
    if (auto read = inst.match<op::GlobalGet>(); read && unset.contains(read->global)) early.insert(read->global);
    reach(inst.namedFunction());
    if (inst.op != Op::WitnessFunction) return;
    for (const Witness& witness : module.witnesses)
      if (witness.isNamedBy(inst))
        for (const std::string& symbol : {witness.jvp, witness.vjp, witness.trace}) reach(module.findFunction(symbol));
  };
  // Any function that a statement names may run then. Each is inspected once, since later on fewer globals are unset.
  for (const Inst* inst : initializer.entry().insts) {
    walk(*inst, inspect);
    while (!pending.empty()) {
      const Function* function = pending.back();
      pending.pop_back();
      walk(*function, inspect);
      for (const Rule& rule : function->rules) reach(rule.thunk);
    }
    if (auto store = inst->match<op::GlobalSet>()) unset.erase(store->global);
  }
  early.merge(unset);
  return early;
}

} // namespace

std::vector<Function*> publishClosureGlobals(Module& module, std::unordered_set<std::string_view>& published) {
  Function* initializer = initializerOf(module);
  if (!initializer) return {};
  auto stored = storedValues(*initializer);
  std::unordered_map<std::string_view, Function*> codes;
  Rewriter(*initializer).run([&](Builder& builder, Inst& inst) {
    if (inst.op != Op::GlobalSet) return true;
    auto [global, value] = inst.as<op::GlobalSet>();
    auto closure = stored.contains(global) ? knownClosure(value) : std::nullopt;
    if (!closure || !published.insert(global).second) return true;
    if (!module.findGlobal(captureName(global, 0))) storeCaptures(module, builder, global, closure->captures);
    codes[global] = closure->code;
    return true;
  });

  std::vector<Function*> readers;
  if (codes.empty()) return readers;
  for (Function* function : structuredFunctions(module)) {
    Rewriter rewriter(*function);
    rewriter.run([&](Builder& builder, Inst& inst) {
      auto code = inst.op == Op::GlobalGet ? codes.find(inst.as<op::GlobalGet>().global) : codes.end();
      if (code == codes.end()) return true;
      // The read stays, to stop a program that comes too early.
      Builder after = rewriter.after(builder);
      rewriter.replace(inst.result(), loadClosure(after, code->first, *code->second, inst.result()->type));
      readers.push_back(function);
      return true;
    });
  }
  return readers;
}

bool propagateGlobals(Module& module, PassContext&) {
  Function* initializer = initializerOf(module);
  if (!initializer) return false;
  auto stored = storedValues(*initializer);
  auto early = globalsReadEarly(module, *initializer);
  bool changed = false;
  for (Function* function : structuredFunctions(module))
    walk(*function, [&](Inst& inst) {
      auto read = inst.match<op::GlobalGet>();
      if (!read || early.contains(read->global)) return;
      auto value = stored.find(read->global);
      auto constant = value == stored.end() ? std::nullopt : value->second->match<op::Constant>();
      changed |= constant || !inst.has(Repeated);
      if (constant) inst.become(*constant);
      // The read cannot stop, so it may go if its result is unused.
      inst.setFlag(Repeated, !constant);
    });
  return changed;
}

} // namespace talus
