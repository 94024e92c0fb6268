#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"
#include "ir/RuntimeFunctions.h"

#include <map>

namespace talus::autodiff {

/// Whether it is an array of plain floating-point numbers, whose shape is just its count.
inline bool isFlatArray(Type type) { return type.isArray() && type.element().isFloat(); }

/// Arithmetic on whole tangents, as ordinary TIL. A tangent keeps its value's tags and counts.
class TangentOps {
public:
  explicit TangentOps(Module& module) : module(module) {}

  Value* zeroLike(Builder& builder, Value* value);
  static Value* zeros(Builder& builder, Type flatArray, Value* count);
  /// Zeros that take O(1), for a callee in another module, which can only read them.
  Value* sharedZeros(Builder& builder, Type flatArray, Value* count);
  /// Whether all of its floating-point numbers are zero.
  Value* isZero(Builder& builder, Value* value);
  /// Adds in place; `sum` may be null.
  Value* add(Builder& builder, Value* sum, Value* addend);
  /// Adds in place to the part of `sum` at a path.
  Value* addAt(Builder& builder, Value* sum, op::Path path, ValueSpan subscripts, Value* addend);
  Value* scaled(Builder& builder, Value* tangent, double factor);
  /// Passes each floating-point number, in order, through a function of the runtime from `Double` to `Double`.
  Value* mapped(Builder& builder, Value* tangent, RuntimeFunction function);

private:
  /// Gives `target` with the leaf at `path` and `index` changed.
  using LeafStep = FunctionRef<Value*(Builder&, Value* target, const Indices& path, ValueSpan index)>;
  /// Emits a loop over the first `count` elements of the array `target`, with a `step` for each leaf of an element.
  static Value* forEachLeaf(Builder& builder, Value* target, Value* count, LeafStep step);
  /// The function for one operation on one type of array. It may call itself, as a type may hold itself. With no
  /// `result`, it gives such an array.
  Function& helper(std::string_view operation, std::vector<Parameter> parameters,
                   FunctionRef<Value*(Builder&, const Values&)> body, std::optional<Type> result = {});
  Value* scaledBy(Builder& builder, Value* tangent, Value* factor);

  Module& module;
  std::map<std::string, Function*> helpers;
};

} // namespace talus::autodiff
