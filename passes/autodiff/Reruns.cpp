#include "passes/autodiff/Reruns.h"

#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/analysis/Effects.h"
#include "passes/autodiff/Checks.h"

#include <unordered_set>

namespace talus {
namespace {

// The library calls these too.
constexpr std::string_view beginRecording = "talus_begin_recording";
constexpr std::string_view endRecording = "talus_end_recording";
constexpr std::string_view beginRerun = "talus_begin_rerun";
constexpr std::string_view endRerun = "talus_end_rerun";

enum class Bracket : uint8_t { None, Opens, Closes };

Bracket bracketOf(const Inst& inst) {
  if (inst.op == Op::Mute) return inst.attributes.integer > 0 ? Bracket::Opens : Bracket::Closes;
  const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
  if (!callee) return Bracket::None;
  if (callee->name == beginRecording || callee->name == beginRerun) return Bracket::Opens;
  return callee->name == endRecording || callee->name == endRerun ? Bracket::Closes : Bracket::None;
}

/// Around code with no effect the brackets do nothing, but would keep it from being moved or removed.
class BracketRemover {
public:
  void visit(Block& block) {
    std::vector<Open> open;
    std::unordered_set<const Inst*> needless;
    for (Inst* inst : block.insts) {
      for (const Region& region : inst->regions) visit(*region.front());
      Bracket bracket = bracketOf(*inst);
      if (bracket == Bracket::Opens) open.push_back({inst});
      if (open.empty()) continue;
      if (bracket == Bracket::None && effects.mayWrite(*inst))
        for (Open& around : open) around.holdsEffect = true;
      if (bracket != Bracket::Closes) continue;
      if (!open.back().holdsEffect) needless.insert({open.back().inst, inst});
      open.pop_back();
    }
    changed |= !needless.empty();
    std::erase_if(block.insts, [&](const Inst* inst) { return needless.contains(inst) && inst->results.empty(); });
    for (Inst* inst : block.insts)
      if (needless.contains(inst)) makeEmptyRecording(*inst);
  }

  bool changed = false;

private:
  struct Open {
    const Inst* inst;
    bool holdsEffect = false;
  };

  static void makeEmptyRecording(Inst& inst) {
    inst.op = Op::Default;
    inst.operands.clear();
    inst.attributes = {};
  }

  EffectAnalysis effects;
};

} // namespace

bool settleReruns(Module& module, PassContext& /*context*/) {
  BracketRemover remover;
  for (const Component& component : componentsBottomUp(module.functions()))
    for (Function* function : component.members)
      if (!function->isDeclaration()) remover.visit(function->entry());
  return remover.changed;
}

namespace autodiff {

Value* Reruns::record(Builder before, Builder after) const {
  runtime.withEffect(before, beginRecording);
  return runtime.withEffect(after, endRecording, {}, {Type::array(Type::integer())})[0];
}

Values Reruns::rerun(Builder& builder, Value* recording, FunctionRef<Values()> emit) const {
  runtime.withEffect(builder, beginRerun, {recording});
  Values results = emit();
  runtime.withEffect(builder, endRerun);
  return results;
}

Value* Reruns::position(Builder& builder) const {
  return runtime.withEffect(builder, "talus_journal_position", {}, {Type::integer()})[0];
}

void Reruns::seek(Builder& builder, Value* position) const {
  runtime.withEffect(builder, "talus_journal_seek", {position});
}

} // namespace autodiff
} // namespace talus
