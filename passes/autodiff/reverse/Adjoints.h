#pragma once

#include "passes/autodiff/reverse/Primals.h"

namespace talus::autodiff {

/// The conjunction of two conditions, where null stands for true.
inline Value* both(Builder& builder, Value* first, Value* second) {
  return first && second ? builder.binary(Op::And, first, second) : first ? first : second;
}

/// The adjoint of each forward value so far. Null stands for zero.
/// What is added to a view goes to its place in the adjoint of its root, as Places.h explains.
class Adjoints {
public:
  Adjoints(TangentOps& tangents, const Activity& activity, const BodyFacts& facts, Primals& primals)
      : tangents(tangents), activity(activity), facts(facts), primals(primals) {}

  Value* of(const Value* value) const { return adjoints.lookup(value); }
  void set(const Value* value, Value* adjoint);
  Value* orZero(Builder& builder, Value* value);
  Values ofEach(ValueSpan values) const;
  void setEach(ValueSpan values, ValueSpan each);
  Values eachOrZero(Builder& builder, ValueSpan values);
  /// The roots of the active values among these, once each.
  Values activeRoots(ValueSpan values) const;

  /// Gives an omissible parameter its accumulator. Nothing is added to that if it is empty.
  void setOmissible(Builder& builder, const Value* parameter, Value* accumulator);
  /// For each omissible parameter, whether its accumulator was given.
  const Values& givenTests() const { return tests; }
  /// Whether the array may come from one that has no adjoint to lend.
  bool mayBeConstant(Value* array) const;

  /// Nothing is added to an inactive value.
  void add(Builder& builder, Value* value, Value* addend);
  /// Adds to the part of `base` that the path and the forward subscripts lead to.
  void addAt(Builder& builder, Value* base, op::Path path, ValueSpan subscripts, Value* addend);

  /// Whether the adjoint went through a choice, and so is zero in many passes of a loop.
  bool isOftenZero(const Value* adjoint) const { return oftenZero.lookup(adjoint); }
  void markOftenZero(const Value* adjoint) { oftenZero[adjoint] = true; }

private:
  friend class Loans;

  /// Those of its places whose roots are active.
  Places placesOf(Value* array) const;
  /// Whether the view is at this place. Null if it always is.
  Value* isAt(Builder& builder, const Place& place);
  /// Whether it is there, and the root's accumulator was not omitted. Null if always.
  Value* holds(Builder& builder, const Place& place);
  /// Replaces the adjoint of the root, and `other` if there is one, by what `change` gives, if the condition holds.
  using Change = FunctionRef<Values(Builder&, Value* adjoint)>;
  Value* changeIf(Builder& builder, Value* condition, Value* root, Value* other, Change change);

  TangentOps& tangents;
  const Activity& activity;
  const BodyFacts& facts;
  Primals& primals;
  ValueTable<Value*> adjoints;
  ValueTable<bool> oftenZero;
  Values tests;
  /// Those tests, by their parameters.
  ValueTable<Value*> isGiven;
};

} // namespace talus::autodiff
