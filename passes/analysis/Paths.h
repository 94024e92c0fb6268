#pragma once

#include "ir/Inst.h"

namespace talus {

/// The steps of an `extract`, `take` or `update` with their subscripts. It borrows from the instruction.
struct Path {
  explicit Path(const Inst& access);
  Path(std::span<const int> steps, ValueSpan subscripts) : steps(steps), subscripts(subscripts) {}

  std::span<const int> steps;
  ValueSpan subscripts;

  bool isEmpty() const { return steps.empty(); }
  Path first(size_t stepCount) const;
  Path after(size_t stepCount) const;

  /// Whether the two surely name the same part.
  bool operator==(const Path& other) const;
  bool startsWith(const Path& prefix) const;
  /// Whether the two parts surely do not overlap.
  bool isApartFrom(const Path& other) const;
};

/// The `i` of an access to `a[i]`. Null if its path is any other.
Value* elementSubscript(const Inst& access);

} // namespace talus
