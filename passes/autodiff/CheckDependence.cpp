// The pass `check-dependence` warns of a derivative that is zero because no result depends on a chosen parameter, as in
// `gradient(at: x) { _ in x * x }`. It changes no TIL, and runs before optimization, which could fold a real
// dependence away.
#include "ir/Views.h"
#include "passes/Passes.h"
#include "passes/autodiff/Activity.h"

#include <algorithm>

namespace talus {

TALUS_DIAGNOSTIC(ResultDoesNotDepend, "the result does not depend on the value that it is differentiated by, so the "
                                      "derivative is zero; use the function's parameter, not a captured copy");

bool checkDependence(Module& module, PassContext& context) {
  autodiff::Dependences dependences;
  for (const Function* function : module.functions())
    walk(*function, [&](const Inst& inst) {
      const Function* callee = isDerivativeCall(inst.op) ? Call(inst).direct() : nullptr;
      if (!callee || !inst.location) return;
      for (size_t result = 0; result < callee->results.size(); ++result)
        for (int parameter : Call(inst).wrt)
          if (dependences.depends(*callee, result, parameter)) return;
      context.diagnostics.warning(inst.location, ResultDoesNotDepend);
    });
  return false;
}

} // namespace talus
