// A function gets a derivative for each set of its parameters and results that varies at some call. Recursion can reach
// every subset, so past a limit a call takes the union of all that were asked for, and passes zeros for the rest.
#pragma once

#include "passes/autodiff/Signatures.h"

#include <set>
#include <unordered_map>

namespace talus::autodiff {

class Variants {
public:
  /// `wanted`, or more. The unions only grow, so there are no more of them than parameters and results.
  Selection select(const Function& callee, const Selection& wanted);
  /// From now on, `select` gives what is wanted.
  void keepExact(const Function& callee) { asked[&callee].isExact = true; }
  /// `wanted`, or past a limit none: the callee then stores what it needs of those arrays.
  Indices keep(const Function& callee, const Indices& wanted);
  /// `wanted`, or past a limit `all`.
  Indices omit(const Function& callee, const Indices& wanted, const Indices& all);

private:
  struct Asked {
    std::set<Selection> selections;
    Selection all;
    bool isExact = false;
    std::set<Indices> kept;
    std::set<Indices> omitted;
  };
  std::unordered_map<const Function*, Asked> asked;
};

} // namespace talus::autodiff
