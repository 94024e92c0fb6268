#pragma once

#include "ir/Module.h"

#include <optional>
#include <unordered_map>

namespace talus::codegen {

/// Finds the results that are an array parameter with only its elements changed. A caller keeps its own address, count
/// and capacity of such an array, so LLVM can drop them from what the function returns.
class InPlaceResults {
public:
  explicit InPlaceResults(const Module& module);

  std::optional<size_t> parameterOf(const Function& function, size_t result) const;

private:
  /// A parameter's index, or one of these. The origins start as `unknown` and are merged until none changes, so a
  /// recursive call counts as giving whatever the function's other paths give.
  using Origin = int;
  static constexpr Origin unknown = -1;
  static constexpr Origin other = -2;

  static Origin merge(Origin first, Origin second);
  /// Traces the function's results anew, and gives whether an origin changed.
  bool update(const Function& function);
  /// `chosenFrom` holds, for each result of an `if` and each value that a loop carries, the values that it may be.
  Origin trace(Value* result, const Function& function, ValueTable<Values>& chosenFrom) const;

  std::unordered_map<const Function*, std::vector<Origin>> origins;
};

} // namespace talus::codegen
