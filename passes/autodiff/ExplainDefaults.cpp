// The pass `explain-defaults`. Where the user names no strategy, the library chooses one, and says which by calling
// `talus_note_default` with a constant text. This pass removes those calls, and for `--explain` reports each:
//
//   %choice = constant "the gradient uses .reverse" : String
//   apply %talus_note_default, %choice loc 3:7      =>      Main.talus:3: the gradient uses .reverse, by default
#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "passes/Passes.h"

namespace talus {
namespace {

bool removeNotes(Block& block, const Function& note, std::string* explanation) {
  bool changed = false;
  for (const Inst* inst : block.insts)
    for (const Region& region : inst->regions) changed |= removeNotes(*region.front(), note, explanation);
  size_t removed = std::erase_if(block.insts, [&](const Inst* inst) {
    if (inst->op != Op::Apply || Call(*inst).direct() != &note) return false;
    auto choice = Call(*inst).arguments.front()->match<op::Constant>();
    if (explanation && choice && inst->location) {
      std::string line =
          format("{}:{}: {}, by default\n", inst->location.file(), inst->location.line(), choice->value.text());
      if (explanation->find(line) == std::string::npos) *explanation += line;
    }
    return true;
  });
  return changed || removed > 0;
}

} // namespace

bool explainDefaults(Module& module, PassContext& context) {
  const Function* note = module.findFunction(symbolOf(RuntimeFunction::NoteDefault));
  bool changed = false;
  for (Function* function : module.functions())
    if (note && !function->isDeclaration())
      changed |= removeNotes(function->entry(), *note, context.options.explanation);
  return changed;
}

} // namespace talus
