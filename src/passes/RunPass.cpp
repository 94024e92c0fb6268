#include "passes/Passes.h"

namespace talus {

bool runPass(const Pass& pass, Module& module, PassContext& context) { return pass.run(module, context); }

} // namespace talus
