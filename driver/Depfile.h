// `--depfile`: the rule from which Make, Ninja and CMake learn the inputs of a step.
#pragma once

#include "driver/Outputs.h"

namespace talus::driver {

/// Adds the depfile to the outputs, with any links that it needs.
void addDepfile(Outputs& outputs, const std::string& target, const ImportGraph& graph, const Options& options);

} // namespace talus::driver
