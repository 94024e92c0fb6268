#pragma once

#include "passes/autodiff/reverse/Adjoints.h"

namespace talus::autodiff {

/// The adjoints of arrays, taken out of their places for one callee to add to.
class Loans {
public:
  explicit Loans(Adjoints& adjoints) : adjoints(adjoints) {}

  void ask(Value* array) { loans.push_back({array, adjoints.placesOf(array)}); }
  /// For an adjoint that the caller does not want. It is scratch, or omitted.
  void askForScratch(Value* array) { loans.push_back({array}); }
  /// Whether its adjoint, or one that may overlap it, has been asked for.
  bool isAskedFor(Value* array) const;

  /// Gives an array for each request, in order.
  Values lend(Builder& builder);
  void giveBack(Builder& builder, ValueSpan returned);

private:
  struct Loan {
    Value* array;
    /// None for scratch.
    Places places;
    /// For each place, whether the adjoint is taken from there. Null stands for true.
    Values isTaken;
    /// Whether its place may be that of an earlier loan. The callee then gets a zero, which is added in afterwards.
    bool mayBeBlocked = false;
  };

  Value* overlapsEarlier(Builder& builder, const Loan& loan, const Place& place);
  Value* substitute(Builder& builder, Loan& loan);
  Value* scratchIfConstant(Builder& builder, const Loan& loan);
  Value* scratchLike(Builder& builder, Value* array);

  Adjoints& adjoints;
  std::vector<Loan> loans;
};

} // namespace talus::autodiff
