#pragma once

#include "runtime/sparse/Graph.h"
#include "runtime/sparse/Pattern.h"

namespace talus::runtime {

/// For each output, the inputs that it depends on, counted from the first.
Pattern reachedInputs(const Graph& graph, Graph::Range inputs, std::span<const Node> outputs);

} // namespace talus::runtime
