#pragma once

#include <cstddef>
#include <vector>

namespace talus::verify {

/// The dominator tree of a graph whose entry is node 0.
class Dominance {
public:
  explicit Dominance(const std::vector<std::vector<size_t>>& successors);

  /// Every node dominates one that cannot be reached.
  bool dominates(size_t above, size_t below) const;

private:
  /// A node's subtree takes the `size` numbers from `start` on. The size is 0 if it cannot be reached.
  struct Interval {
    size_t start = 0;
    size_t size = 0;
  };
  std::vector<Interval> intervals;
};

} // namespace talus::verify
