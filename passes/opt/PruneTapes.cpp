// Removes fields from tape records. Simplification after `differentiate` may show that a field is never loaded, or that
// it holds a value from before the tape was allocated, which the loads can use directly.
//
//   %t = tape_allocate <Double, Double> %n            %t = tape_allocate <Double> %n
//   for %i … { tape_store %t, %i, %x, %y }      =>    for %i … { tape_store %t, %i, %y }
//   %a, %b = tape_load %t, %k                         %b = tape_load %t, %k              and %x for %a
#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "ir/edit/Rewriter.h"
#include "ir/edit/Uses.h"
#include "passes/opt/OptimizerPasses.h"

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

/// Replaces a loaded field by the value that was stored, if that is trivial and older than the tape. It is then the
/// same in every record, and is in scope at every load.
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
    for (const Value* operand : inst.operands) {
      if (!operand->definedBy(Op::TapeAllocate)) continue;
      LocalTape& tape = tapes[operand];
      tape.isShared |= inst.op != Op::TapeStore || TapeAccess(inst).tape != operand || tape.store;
      tape.store = &inst;
    }
  });

  bool changed = false;
  Rewriter rewriter(function);
  for (const Inst* load : loads) {
    const Value* source = TapeAccess(*load).tape;
    LocalTape tape = tapes.lookup(source);
    if (!tape.store || tape.isShared) continue;
    for (const Value* field : load->results) {
      Value* stored = TapeAccess(*tape.store).record[field->index];
      if (!stored->type.isTrivial() || positions.lookup(stored) >= positions.lookup(source)) continue;
      rewriter.replace(field, stored);
      changed = true;
    }
  }
  if (changed) rewriter.applyReplacements();
  return changed;
}

/// What the whole module does with one layout of records.
struct Layout {
  std::vector<Inst*> users;
  /// For each field, whether some loaded value is used.
  std::vector<bool> isLoaded;
};

template <class Item> std::vector<Item> onlyKept(std::vector<Item> items, const std::vector<bool>& kept) {
  keepAmongLast(items, kept);
  return items;
}

void keepFields(Inst& user, const std::vector<bool>& kept) {
  if (auto allocation = user.match<op::TapeAllocate>())
    user.set(&op::TapeAllocate::fields, onlyKept<Type>(allocation->fields, kept));
  else if (auto store = user.match<op::TapeStore>())
    user.set(&op::TapeStore::record, onlyKept<Value*>(store->record, kept));
  else
    keepDefinitions(user.results, kept);
}

bool dropUnloadedFields(const Module& module) {
  std::map<int64_t, Layout> layouts;
  for (const Function* function : module.functions()) {
    ValueTable<unsigned> uses = countUses(*function);
    walk(*function, [&](Inst& inst) {
      if (inst.op != Op::TapeAllocate && inst.op != Op::TapeStore && inst.op != Op::TapeLoad) return;
      auto allocation = inst.match<op::TapeAllocate>();
      Layout& layout = layouts[allocation ? allocation->layout.number : TapeAccess(inst).layout];
      layout.users.push_back(&inst);
      layout.isLoaded.resize(allocation ? allocation->fields.size() : TapeAccess(inst).record.size());
      if (inst.op != Op::TapeLoad) return;
      for (const Value* field : inst.results)
        if (uses.lookup(field) != 0) layout.isLoaded[field->index] = true;
    });
  }
  bool changed = false;
  for (auto& [number, layout] : layouts) {
    if (std::ranges::count(layout.isLoaded, false) == 0) continue;
    for (Inst* user : layout.users) keepFields(*user, layout.isLoaded);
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
