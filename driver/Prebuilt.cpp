#include "driver/Prebuilt.h"

#include "ir/LibraryNames.h"
#include "passes/opt/DeadFunctions.h"

namespace talus::driver {
namespace {

bool isPrebuilt(const Function& function) {
  return function.isLibrary && function.neverInline && function.home != library::coreModule;
}

} // namespace

void keepOnlyPrebuilt(Module& module) {
  for (Function* function : module.functions()) {
    if (function->isDeclaration()) continue;
    function->linkage = isPrebuilt(*function) ? Linkage::Public : Linkage::Private;
    function->travels = false;
    function->differentiable.clear();
    for (Rule& rule : function->rules) rule.linkage = Linkage::Private;
  }
  removeDeadFunctions(module);
}

void callPrebuilt(Module& module, PassContext& context) {
  runPass(pass::specialize, module, context);
  // A call with a closure that changes its captures needs a copy of the body, which this makes.
  if (!context.diagnostics.hasErrors()) runPass(pass::lendCaptures, module, context);
  for (Function* function : module.functions()) {
    if (!isPrebuilt(*function)) continue;
    function->blocks.clear();
    function->linkage = Linkage::Public;
  }
}

} // namespace talus::driver
