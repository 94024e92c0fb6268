#pragma once

#include "ir/Inst.h"

#include <unordered_map>

namespace talus {

/// The loops and dominators of the blocks of a region that its entry reaches.
class FlowGraph {
public:
  struct Node {
    Block* block;
    /// Its place in the region's list.
    unsigned position;
    /// The sources of the edges that do not close a loop, once for each edge, in ascending order.
    std::vector<unsigned> predecessors;
    /// The sources of those that do. Only a loop's header has any.
    std::vector<unsigned> latches;
    /// For a loop's header, the greatest position of a block in the loop.
    unsigned lastPosition = 0;
    /// How many blocks it dominates, itself included.
    unsigned weight = 1;
  };

  explicit FlowGraph(const Region& region);

  /// Nodes are numbered in reverse postorder, so each edge leads to a higher number, unless it closes a loop.
  const Node& operator[](unsigned number) const { return nodes[number]; }
  unsigned size() const { return static_cast<unsigned>(nodes.size()); }
  unsigned numberOf(const Block* block) const { return numbers.at(block); }
  /// A block of a loop that can be entered in two places, if there is one.
  const Block* irreducibleBlock() const { return irreducible; }

private:
  void orderBlocks(const Region& region);
  void findLoops();
  void weighBlocks();

  std::vector<Node> nodes;
  std::unordered_map<const Block*, unsigned> numbers;
  const Block* irreducible = nullptr;
};

} // namespace talus
