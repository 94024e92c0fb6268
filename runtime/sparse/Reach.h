#pragma once

#include "runtime/sparse/Graph.h"
#include "runtime/sparse/Pattern.h"

namespace talus::runtime {

/// For each output, the inputs that it depends on, counted from the first, in compressed rows.
void findReachedInputs(const Graph& graph, Graph::Range inputs, std::span<const Node> outputs, Array<int64_t>& starts,
                       Array<int64_t>& indices);

} // namespace talus::runtime
