#pragma once

#include "passes/autodiff/reverse/Primals.h"

namespace talus::autodiff {

/// The adjoint of each forward value so far. Null stands for zero.
/// What is added to a view goes to its place in the adjoint of its root, as Places.h explains.
class Adjoints {
public:
  Adjoints(TangentOps& tangents, const Activity& activity, const BodyFacts& facts, Primals& primals)
      : tangents(tangents), activity(activity), facts(facts), primals(primals) {}

  Value* of(const Value* value) const { return adjoints.lookup(value); }
  void set(const Value* value, Value* adjoint) { adjoints[value] = adjoint; }
  Value* orZero(Builder& builder, Value* value);
  Values ofEach(ValueSpan values) const;
  void setEach(ValueSpan values, ValueSpan each);
  Values eachOrZero(Builder& builder, ValueSpan values);
  /// The roots of the active values among these, once each.
  Values activeRoots(ValueSpan values) const;

  /// Nothing is added to an inactive value.
  void add(Builder& builder, Value* value, Value* addend);
  /// Adds to the part of `base` that the path and the forward subscripts lead to.
  void addAt(Builder& builder, Value* base, op::Path path, ValueSpan subscripts, Value* addend);

  /// The adjoints of arrays, taken out of their places for a callee to add to.
  class Loans {
  public:
    explicit Loans(Adjoints& adjoints) : adjoints(adjoints) {}
    Value* borrow(Builder& builder, Value* array);
    /// An array of the same shape, for a callee that must add to something which the caller does not want.
    Value* scratchFor(Builder& builder, Value* array);
    /// Whether its adjoint, or one that may overlap it, is out already.
    bool isLent(Value* array) const;
    /// Takes them back, in the order in which they were borrowed.
    void giveBack(Builder& builder, ValueSpan returned);

  private:
    struct Loan {
      /// Null for scratch.
      Value* array;
      /// For each of its places, whether the adjoint was taken from there. Null stands for true.
      Values isTaken;
      /// Whether it was taken from none, as its place was lent already. The callee then gets a zero, which is added in
      /// afterwards. Null stands for false.
      Value* isBlocked = nullptr;
    };

    Value* scratchLike(Builder& builder, Value* array);
    Value* overlapsEarlier(Builder& builder, const Place& place) const;

    Adjoints& adjoints;
    std::vector<Loan> loans;
  };

  /// Whether the adjoint went through a choice, and so is zero in many passes of a loop.
  bool isOftenZero(const Value* adjoint) const { return oftenZero.lookup(adjoint); }
  void markOftenZero(const Value* adjoint) { oftenZero[adjoint] = true; }

private:
  /// Those of its places whose roots are active.
  Places placesOf(Value* array) const;
  /// Whether the view is at this place. Null if it always is.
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
};

} // namespace talus::autodiff
