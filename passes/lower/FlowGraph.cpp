#include "passes/lower/FlowGraph.h"

#include <algorithm>
#include <numeric>

namespace talus {

FlowGraph::FlowGraph(const Region& region) {
  orderBlocks(region);
  for (unsigned source = 0; source < size(); ++source) {
    for (const Successor& successor : nodes[source].block->terminator().successors) {
      unsigned target = numberOf(successor.block);
      (target > source ? nodes[target].predecessors : nodes[target].latches).push_back(source);
    }
  }
  findLoops();
  weighBlocks();
}

void FlowGraph::orderBlocks(const Region& region) {
  std::unordered_map<const Block*, unsigned> positions;
  for (unsigned i = 0; i < region.size(); ++i) positions[region[i]] = i;
  struct Visit {
    Block* block;
    size_t edgesLeft;
  };
  std::vector<Visit> path;
  auto enter = [&](Block* block) {
    if (numbers.emplace(block, 0).second) path.push_back({block, block->terminator().successors.size()});
  };
  for (enter(region.front()); !path.empty();) {
    Visit& visit = path.back();
    if (visit.edgesLeft > 0) {
      enter(visit.block->terminator().successors[--visit.edgesLeft].block);
    } else {
      nodes.push_back({.block = visit.block, .position = positions.at(visit.block)});
      path.pop_back();
    }
  }
  std::ranges::reverse(nodes);
  for (unsigned i = 0; i < size(); ++i) numbers[nodes[i].block] = i;
}

/// Walks back from the latches of each loop, inner loops first, and merges what it meets into the header.
void FlowGraph::findLoops() {
  std::vector<unsigned> mergedInto(size());
  std::iota(mergedInto.begin(), mergedInto.end(), 0U);
  auto outermostHeader = [&](unsigned node) {
    while (mergedInto[node] != node) node = mergedInto[node] = mergedInto[mergedInto[node]];
    return node;
  };
  for (unsigned header = size(); header-- > 0;) {
    nodes[header].lastPosition = nodes[header].position;
    for (std::vector<unsigned> work = nodes[header].latches; !work.empty();) {
      unsigned member = outermostHeader(work.back());
      work.pop_back();
      if (member == header) continue;
      if (member < header) {
        irreducible = nodes[header].block;
        return;
      }
      mergedInto[member] = header;
      nodes[header].lastPosition = std::max(nodes[header].lastPosition, nodes[member].lastPosition);
      work.insert(work.end(), nodes[member].predecessors.begin(), nodes[member].predecessors.end());
    }
  }
}

/// A block's immediate dominator is the nearest one that its predecessors share. Weights then add up along that tree.
void FlowGraph::weighBlocks() {
  std::vector<unsigned> dominators(size());
  for (unsigned node = 1; node < size(); ++node) {
    const std::vector<unsigned>& sources = nodes[node].predecessors;
    // From the last source to the first, so that a long chain of exits is climbed only once.
    unsigned common = sources.back();
    for (size_t i = sources.size(); i-- > 0;) {
      for (unsigned other = sources[i]; other != common;) {
        unsigned& lower = other > common ? other : common;
        lower = dominators[lower];
      }
    }
    dominators[node] = common;
  }
  for (unsigned node = size(); node-- > 1;) nodes[dominators[node]].weight += nodes[node].weight;
}

} // namespace talus
