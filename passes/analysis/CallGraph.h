// The graph whose edges are `function_ref`s. Once closures are resolved, nearly all of them are calls.
#pragma once

#include "ir/Function.h"
#include "support/FunctionRef.h"

namespace talus {

/// The function of each `function_ref` in the body, in order, repeats included.
std::vector<Function*> referencedFunctions(const Function& function);

/// Functions that all reach each other.
struct Component {
  std::vector<Function*> members;
  bool isCycle = false;
};

/// The components that `roots` reach, callees first. The search stops at functions for which `isDone` holds.
std::vector<Component> componentsBottomUp(const std::vector<Function*>& roots,
                                          FunctionRef<bool(const Function&)> isDone);
std::vector<Component> componentsBottomUp(const std::vector<Function*>& roots);

} // namespace talus
