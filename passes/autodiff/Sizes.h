#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

#include <unordered_map>

namespace talus::autodiff {

/// Emits code that measures arrays: one for each scalar in them, and a little more for each allocation.
class Sizes {
public:
  explicit Sizes(Module& module) : module(module) {}

  /// The size of the arrays among the values. A nested one takes a walk over its rows, which stops once the sum has
  /// reached `limit`. So the answer is exact if it is below the limit, and may else be too small.
  Value* of(Builder& builder, ValueSpan values, Value* limit);
  /// Takes O(1), by taking each row to be like the first.
  static Value* guess(Builder& builder, ValueSpan arrays);

private:
  Value* addArray(Builder& builder, Value* sum, Value* array, Value* limit);
  Value* addRows(Builder& builder, Value* sum, Value* array, Value* index, const Indices& path, Value* limit);
  /// (sum, array, limit) -> the sum with the rows of the array. It may call itself, as a type may hold itself.
  Function& walker(Type array);

  Module& module;
  std::unordered_map<Type, Function*> walkers;
};

} // namespace talus::autodiff
