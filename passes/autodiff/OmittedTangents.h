// In forward mode, an array that may be a constant has an empty tangent when it is one, since a zero of its shape would
// cost its size. Such are the omissible parameters, choices among borrowed arrays, and the rows of both.
//
//   %x = extract %table[%i]      =>      %dx = if %isOmitted { yield 0.0 } else { yield (extract %dtable[%i]) }
#pragma once

#include "ir/Builder.h"
#include "passes/autodiff/Activity.h"

namespace talus::autodiff {

/// Arrays are values of the `source`, and tangents and subscripts are values of its JVP.
class OmittedTangents {
public:
  OmittedTangents(const Function& source, const Activity& activity) : source(source), activity(activity) {}

  void note(Builder& builder, const Value* array, Value* tangent);
  bool mayLack(const Value* array) const { return isOmitted.lookup(array) != nullptr; }
  /// Whether it is a choice among borrowed arrays, of which one may have no tangent.
  bool mayChooseAConstant(const Value* chosen) const;

  /// The tangent of an `extract` from such an array.
  Value* extract(Builder& builder, const Inst& inst, Value* tangent, ValueSpan subscripts);
  /// The tangent, or else what `zero` makes. A tangent that is there is only borrowed.
  Value* fill(Builder& builder, const Value* array, Value* tangent, FunctionRef<Value*(Builder&)> zero) const;

private:
  struct Sources {
    bool areBorrowed = true;
    bool mayBeConstant = false;
  };
  Sources sourcesOf(const Value* array) const;

  const Function& source;
  const Activity& activity;
  ValueTable<Value*> isOmitted;
  mutable ValueTable<std::optional<Sources>> known;
};

} // namespace talus::autodiff
