// Simplification after `differentiate` may show that a stored value is at hand anyway, or is never loaded.
#include "ir/Views.h"
#include "passes/opt/OptimizerPasses.h"
#include "passes/opt/Rewriting.h"

#include <algorithm>
#include <map>

namespace talus {
namespace {

/// What one function does with a tape that it allocates.
struct LocalTape {
  const Inst* store = nullptr;
  /// It has a second store, or a use through which other code could store.
  bool isShared = false;
};

/// A trivial value that is older than the tape is the same in every record, and is in scope at every load.
bool forwardInvariantFields(Function& function) {
  ValueTable<unsigned> positions;
  ValueTable<LocalTape> tapes;
  std::vector<const Inst*> loads;
  unsigned position = 0;
  walk(function, [&](const Inst& inst) {
    ++position;
    for (const Value* result : inst.results) positions[result] = position;
    for (const Region& region : inst.regions)
      for (const Value* argument : region.front()->arguments) positions[argument] = position;
    if (inst.op == Op::TapeLoad) return loads.push_back(&inst);
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      if (!inst.operands[i]->definedBy(Op::TapeAllocate)) continue;
      LocalTape& tape = tapes[inst.operands[i]];
      tape.isShared |= i != 0 || inst.op != Op::TapeStore || tape.store;
      tape.store = &inst;
    }
  });

  bool changed = false;
  Rewriter rewriter(function);
  for (const Inst* load : loads) {
    LocalTape tape = tapes.lookup(load->operands[0]);
    if (!tape.store || tape.isShared) continue;
    for (const Value* field : load->results) {
      Value* stored = TapeAccess(*tape.store).record[field->index];
      if (!stored->type.isTrivial() || positions.lookup(stored) >= positions.lookup(load->operands[0])) continue;
      rewriter.replace(field, stored);
      changed = true;
    }
  }
  if (changed) rewriter.applyReplacements();
  return changed;
}

struct Layout {
  std::vector<Inst*> users;
  std::vector<bool> isLoaded;
};

bool dropUnloadedFields(const Module& module) {
  std::map<int64_t, Layout> layouts;
  for (const Function* function : module.functions()) {
    ValueTable<unsigned> uses = countUses(*function);
    walk(*function, [&](Inst& inst) {
      if (inst.op != Op::TapeAllocate && inst.op != Op::TapeStore && inst.op != Op::TapeLoad) return;
      Layout& layout = layouts[inst.attributes.integer];
      layout.users.push_back(&inst);
      layout.isLoaded.resize(inst.op == Op::TapeAllocate ? inst.attributes.types.size()
                                                         : TapeAccess(inst).record.size());
      if (inst.op != Op::TapeLoad) return;
      for (const Value* field : inst.results)
        if (uses.lookup(field) != 0) layout.isLoaded[field->index] = true;
    });
  }
  bool changed = false;
  for (auto& [number, layout] : layouts) {
    if (std::ranges::count(layout.isLoaded, false) == 0) continue;
    for (Inst* user : layout.users) {
      if (user->op == Op::TapeAllocate) keepAmongLast(user->attributes.types, layout.isLoaded);
      if (user->op == Op::TapeStore) keepAmongLast(user->operands, layout.isLoaded);
      if (user->op == Op::TapeLoad) keepDefinitions(user->results, layout.isLoaded);
    }
    changed = true;
  }
  return changed;
}

} // namespace

bool pruneTapes(Module& module, PassContext& context) {
  bool changed = transformFunctions(
      module, context.options, [](Function& function, EffectAnalysis&) { return forwardInvariantFields(function); });
  if (!dropUnloadedFields(module)) return changed;
  eliminateDeadCode(module, context);
  return true;
}

} // namespace talus
