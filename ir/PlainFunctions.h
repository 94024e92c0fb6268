#pragma once

#include "ir/Builder.h"
#include "ir/LibraryNames.h"
#include "ir/Module.h"

namespace talus {

/// Calls a function of runtime/PlainFunctions.h. `header` has its name, and its types as CFunctions.h says.
inline Values callPlainFunction(Module& module, Builder& builder, FunctionHeader header, const Values& arguments) {
  Function* callee = module.findFunction(header.name);
  header.home = library::coreModule;
  header.linkage = Linkage::Public;
  header.convention = Convention::C;
  header.isLibrary = true;
  return builder.call(callee ? *callee : *module.createFunction(std::move(header)), arguments);
}

} // namespace talus
