#pragma once

#include "ir/Module.h"

namespace talus {

/// A Graphviz graph of the data flow in each function that has a body, with regions and blocks as nested boxes.
std::string printDot(const Module& module);

} // namespace talus
