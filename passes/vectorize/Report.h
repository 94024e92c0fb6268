// Says for `--explain` which loops run in lanes, and why the dearest of the others do not:
//
//   loops in lanes:
//     Main.talus:5: this loop, with its derivative, runs 8 passes side by side
//     Main.talus:12: this loop does not run in lanes: each pass needs 'v' from the one before
#pragma once

#include "ir/Function.h"

#include <map>

namespace talus::vectorize {

struct Verdict {
  /// The number of lanes, or 0.
  unsigned width = 0;
  bool isLeftToLlvm = false;
  /// In cycles.
  double cost = 0;
  /// Why it has no lanes. Empty if that is not worth saying.
  std::string reason;
};

class Report {
public:
  /// Call it for the loops inside before the loop itself.
  void add(const Inst& loop, const Verdict& verdict);
  /// At most a page.
  std::string text() const;

private:
  struct Entry {
    Location location;
    bool isDerivative;
    Verdict verdict;
    /// A loop around it has lanes or, if it has none itself, one inside it.
    bool isCovered = false;
  };
  std::vector<Entry> entries;
  std::map<const Inst*, size_t> positions;
};

} // namespace talus::vectorize
