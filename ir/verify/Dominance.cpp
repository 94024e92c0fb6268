// After Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
#include "ir/verify/Dominance.h"

#include <algorithm>

namespace talus::verify {
namespace {

using Graph = std::vector<std::vector<size_t>>;
constexpr size_t none = ~size_t{0};

std::vector<size_t> reversePostorder(const Graph& successors) {
  std::vector<size_t> order;
  std::vector<bool> isSeen(successors.size());
  std::vector<std::pair<size_t, size_t>> stack{{0, 0}};
  isSeen[0] = true;
  while (!stack.empty()) {
    auto& [node, edge] = stack.back();
    if (edge == successors[node].size()) {
      order.push_back(node);
      stack.pop_back();
    } else if (size_t next = successors[node][edge++]; !isSeen[next]) {
      isSeen[next] = true;
      stack.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// The nodes are numbered in reverse postorder.
std::vector<size_t> immediateDominators(const Graph& predecessors) {
  std::vector<size_t> parents(predecessors.size(), none);
  parents[0] = 0;
  auto meet = [&](size_t a, size_t b) {
    while (a != b) a > b ? a = parents[a] : b = parents[b];
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t node = 1; node < parents.size(); ++node) {
      size_t parent = none;
      for (size_t from : predecessors[node])
        if (parents[from] != none) parent = parent == none ? from : meet(parent, from);
      changed |= parents[node] != parent;
      parents[node] = parent;
    }
  }
  return parents;
}

} // namespace

Dominance::Dominance(const Graph& successors) : intervals(successors.size()) {
  std::vector<size_t> order = reversePostorder(successors);
  std::vector<size_t> rank(successors.size());
  for (size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  // Latest first, so that a block with many predecessors climbs the tree only once.
  Graph predecessors(order.size());
  for (size_t i = order.size(); i-- > 0;)
    for (size_t next : successors[order[i]]) predecessors[rank[next]].push_back(i);

  std::vector<size_t> parents = immediateDominators(predecessors);
  // Numbers the tree in preorder: first the size of each subtree, from the leaves up, and then where each starts.
  for (size_t i = order.size(); i-- > 0;) {
    size_t size = ++intervals[order[i]].size;
    if (i != 0) intervals[order[parents[i]]].size += size;
  }
  std::vector<size_t> nextFree(order.size(), 1);
  for (size_t i = 1; i < order.size(); ++i) {
    Interval& interval = intervals[order[i]];
    interval.start = nextFree[parents[i]];
    nextFree[parents[i]] += interval.size;
    nextFree[i] = interval.start + 1;
  }
}

bool Dominance::dominates(size_t above, size_t below) const {
  // The unsigned difference wraps if `below` starts earlier, so one comparison tests both ends.
  return intervals[below].size == 0 || intervals[below].start - intervals[above].start < intervals[above].size;
}

} // namespace talus::verify
