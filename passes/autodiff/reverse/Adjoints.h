#pragma once

#include "passes/autodiff/reverse/Primals.h"

namespace talus::autodiff {

/// The adjoint of each forward value so far. Null stands for zero.
///
/// An inner array that was only looked at has no adjoint of its own: what is added to it goes straight to its place in
/// the outer array's, so that no array is made for one element's sake.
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
  /// The value whose adjoint holds this one's.
  Value* rootOf(Value* value) const;
  /// The roots of the active values among these, once each.
  Values activeRoots(ValueSpan values) const;

  /// Nothing is added to an inactive value.
  void add(Builder& builder, Value* value, Value* addend);
  /// Adds to the part of `base` that the path and the forward subscripts lead to.
  void addAt(Builder& builder, Value* base, const Indices& path, ValueSpan subscripts, Value* addend);

  /// The adjoints of arrays, taken out of their places for a callee to add to.
  class Loans {
  public:
    explicit Loans(Adjoints& adjoints) : adjoints(adjoints) {}
    Value* borrow(Builder& builder, Value* array);
    /// An array of the same shape, for additions that are dropped.
    Value* scratchFor(Builder& builder, Value* array);
    /// Whether its adjoint, or one that may overlap it, is out already.
    bool isLent(Value* array) const;
    /// Takes them back, in the order in which they were borrowed.
    void giveBack(Builder& builder, ValueSpan returned);

  private:
    struct Loan {
      /// Null for scratch.
      Value* array;
      /// False for a zero, which stands in where the place may be lent already.
      bool isFromPlace;
    };
    Adjoints& adjoints;
    std::vector<Loan> loans;
  };

  /// Whether the adjoint went through a choice, and so is zero in many passes of a loop.
  bool isOftenZero(const Value* adjoint) const { return oftenZero.lookup(adjoint); }
  void markOftenZero(const Value* adjoint) { oftenZero[adjoint] = true; }

private:
  struct Place {
    Value* root;
    Indices path;
    /// Forward values.
    Values subscripts;
  };
  Place placeOf(Value* value) const;

  TangentOps& tangents;
  const Activity& activity;
  const BodyFacts& facts;
  Primals& primals;
  ValueTable<Value*> adjoints;
  ValueTable<bool> oftenZero;
};

} // namespace talus::autodiff
