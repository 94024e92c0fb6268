// Prints storage plans for `--explain`, with a line for each loop and one for the rest of each function:
//
//   reverse derivative of 'simulate' (Main.talus:3):
//     Main.talus:5: this loop stores 24 bytes a pass: 'x', 'v', sin on line 6
//       recomputes: an element of 'forces'
#pragma once

#include "passes/autodiff/reverse/StoragePlan.h"

namespace talus::autodiff {

class Explanation {
public:
  /// Call it before the plan is applied.
  void add(const StoragePlan& plan, const Function& original);
  /// At most a page. If there is more to say, it leaves out the entries that store least.
  std::string text() const;

private:
  struct Entry {
    std::string heading;
    std::string lines;
    /// How many loops stand around it, and what it stores each time.
    std::pair<unsigned, size_t> weight;
  };

  void addScope(const StoragePlan& plan, const Scope& scope, const std::string& heading, Location at, unsigned depth);
  void addEntry(Entry entry);

  std::vector<Entry> entries;
};

} // namespace talus::autodiff
