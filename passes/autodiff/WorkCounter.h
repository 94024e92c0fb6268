// Makes copies of functions that count their own work, so that a derivative can choose how to run without a clock.
// A copy takes a budget after its arguments, and gives what is left of it after its results:
//
//   func @f(%n) {                     func @f.$counted(%n, %budget) {
//     for 0, %n { 5 instructions }      %left = %budget - 2 - 6 · %n
//     …                          =>     for 0, %n { 5 instructions }
//     return %y                         …
//   }                                   return %y, %left
//                                     }
//
// An instruction costs 1, and an array that is made or copied costs its size (see Sizes.h). So the count is about the
// time that the code takes, and no less than the number of values that its VJP stores, unless that `storesCopies`.
// A call whose work cannot be seen, as of another module's function, uses up any budget.
#pragma once

#include "passes/autodiff/Sizes.h"

#include <optional>

namespace talus::autodiff {

class Differentiator;

enum class Counting : uint8_t {
  /// The copy does all that the function does.
  ToTheEnd,
  /// It gives up once the budget is negative, and its results then mean nothing. It also gives up before a call whose
  /// result a rerun would take from the journal, so it can run where that has no record of it.
  WithinBudget,
};

class WorkCounter {
public:
  WorkCounter(Differentiator& differentiator, Counting counting) : differentiator(differentiator), counting(counting) {}

  Function& counted(Function& original);
  /// Calls the copy of a map's body for each index in 0 ..< count, and gives what is left of the budget.
  Value* countMap(Builder& builder, Function& body, Value* count, ValueSpan arguments, Value* budget);

private:
  class Costs;
  class Copier;

  /// Nothing if the work depends on the arguments.
  std::optional<int64_t> fixedCost(Function& function);

  Differentiator& differentiator;
  Counting counting;
  std::unordered_map<const Function*, Function*> copies;
  std::unordered_map<const Function*, std::optional<int64_t>> fixedCosts;
};

/// Whether these sweeps, or a VJP that they call, put a copy of an array on the tape. A count of the original's work
/// does not show that.
bool storesCopies(Differentiator& differentiator, Function& sweeps);

} // namespace talus::autodiff
