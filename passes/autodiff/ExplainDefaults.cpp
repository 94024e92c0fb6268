// The pass `explain-defaults`. The library states the default rule, and notes each use of it with a call.
#include "ir/Views.h"
#include "passes/autodiff/Checks.h"

namespace talus {
namespace {

bool removeNotes(Block& block, const Function& note, std::string* explanation) {
  bool changed = false;
  for (const Inst* inst : block.insts)
    for (const Region& region : inst->regions) changed |= removeNotes(*region.front(), note, explanation);
  size_t removed = std::erase_if(block.insts, [&](const Inst* inst) {
    if (inst->op != Op::Apply || Call(*inst).direct() != &note) return false;
    const Inst* choice = Call(*inst).arguments[0]->definedBy(Op::Constant);
    if (explanation && choice && inst->location) {
      std::string line =
          format("{}:{}: {}, by default\n", inst->location.file(), inst->location.line(), choice->attributes.text);
      if (explanation->find(line) == std::string::npos) *explanation += line;
    }
    return true;
  });
  return changed || removed > 0;
}

} // namespace

bool explainDefaults(Module& module, PassContext& context) {
  const Function* note = module.findFunction("talus_note_default");
  bool changed = false;
  for (Function* function : module.functions())
    if (note && !function->isDeclaration())
      changed |= removeNotes(function->entry(), *note, context.options.explanation);
  return changed;
}

} // namespace talus
