// `Int`s that follow from a loop's index, as most subscripts and counters do.
#pragma once

#include "ir/Builder.h"
#include "ir/Views.h"

#include <functional>
#include <unordered_map>

namespace talus {

/// An `Int` as a value plus a constant, which may be 0.
struct Offset {
  explicit Offset(Value* sum);
  Value* base;
  int64_t constant = 0;
};

/// Whether a value is the same in every iteration of some loop.
using InvariantTest = std::function<bool(const Value*)>;

/// Finds the `Int`s of one `for` that change by the same amount from each index to the next, as `n * i + k` does.
class AffineValues {
public:
  AffineValues(const Value* index, InvariantTest isInvariant) : index(index), isInvariant(std::move(isInvariant)) {}

  /// An invariant `Int` is affine too, with slope 0.
  bool isAffine(const Value* value) { return formOf(value).isAffine; }
  /// The amount, if the value is affine and that amount is a small constant.
  std::optional<int64_t> slopeOf(const Value* value) { return formOf(value).slope; }
  /// Emits what an affine value is at another index.
  Value* emitAt(Builder& builder, Value* value, Value* otherIndex) const;

private:
  struct Form {
    bool isAffine = false;
    std::optional<int64_t> slope;
  };
  using Emitted = std::unordered_map<const Value*, Value*>;
  Form formOf(const Value* value);
  Form formOfResult(const Inst& inst);
  Value* emit(Builder& builder, Value* value, Emitted& emitted) const;

  const Value* index;
  InvariantTest isInvariant;
  std::unordered_map<const Value*, Form> forms;
};

/// A carried `Int` that each iteration changes by an invariant step: `k += step` or `k -= step`.
struct Counter {
  /// `Op::Add` or `Op::Subtract`.
  Op op;
  Value* step;
};
std::optional<Counter> counterAt(const Loop& loop, size_t position, const InvariantTest& isInvariant);

} // namespace talus
