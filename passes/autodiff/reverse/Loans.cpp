#include "passes/autodiff/reverse/Loans.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

Value* madeIf(Builder& builder, Value* condition, FunctionRef<Value*(Builder&)> make, Value* otherwise) {
  auto made = [&](Builder& inner) { return Values{make(inner)}; };
  return builder.ifThenElse(condition, made, [&](Builder&) { return Values{otherwise}; }).front();
}

} // namespace

bool Loans::isAskedFor(Value* array) const {
  for (const Place& place : adjoints.placesOf(array))
    for (const Loan& loan : loans)
      if (std::ranges::any_of(loan.places, [&](const Place& other) { return place.mayOverlap(other); })) return true;
  return false;
}

/// Two rows of an array overlap only if their subscripts are equal. Null if the place never overlaps an earlier one.
Value* Loans::overlapsEarlier(Builder& builder, const Loan& loan, const Place& place) {
  Value* any = nullptr;
  for (const Loan* earlier = loans.data(); earlier != &loan; ++earlier)
    for (const Place& other : earlier->places) {
      if (!place.mayOverlap(other)) continue;
      Value* all = both(builder, adjoints.holds(builder, other), builder.boolean(true));
      for (size_t i = 0; i < std::min(place.subscripts.size(), other.subscripts.size()); ++i) {
        Values pair = adjoints.primals.restore(Values{place.subscripts[i], other.subscripts[i]});
        all = both(builder, all, builder.compare(Op::Equal, pair.front(), pair.back()));
      }
      any = any ? builder.binary(Op::Or, any, all) : all;
    }
  return any;
}

/// Nobody reads the sums, so the array need not be filled.
Value* Loans::scratchLike(Builder& builder, Value* array) {
  return builder.allocate(array->type, adjoints.primals.countOf(builder, array));
}

/// For an array that may be a constant. The accumulator of one that holds arrays is omitted.
Value* Loans::scratchIfConstant(Builder& builder, const Loan& loan) {
  Value* array = builder.defaultOf(loan.array->type);
  if (!loan.array->type.element().isTrivial()) return array;
  auto scratch = [&](Builder& inner) { return scratchLike(inner, loan.array); };
  if (loan.places.empty()) return scratch(builder);
  for (const Place& place : adjoints.facts.placesOf(loan.array)) {
    if (!adjoints.activity.isActive(place.root)) {
      array = madeIf(builder, adjoints.isAt(builder, place), scratch, array);
    } else if (Value* isGiven = adjoints.isGiven.lookup(place.root)) {
      Value* isOmitted = builder.unary(Op::Not, isGiven);
      array = madeIf(builder, both(builder, adjoints.isAt(builder, place), isOmitted), scratch, array);
    }
  }
  return array;
}

/// Decides where the adjoint is taken from. Gives what the callee gets if it is taken from nowhere.
Value* Loans::substitute(Builder& builder, Loan& loan) {
  Value* array = scratchIfConstant(builder, loan);
  for (const Place& place : loan.places) {
    Value* isHere = adjoints.holds(builder, place);
    Value* overlaps = overlapsEarlier(builder, loan, place);
    loan.isTaken.push_back(overlaps ? both(builder, isHere, builder.unary(Op::Not, overlaps)) : isHere);
    if (!overlaps) continue;
    loan.mayBeBlocked = true;
    Value* whole = adjoints.orZero(builder, place.root);
    Values subscripts = adjoints.primals.restore(place.subscripts);
    auto zero = [&](Builder& inner) {
      return adjoints.tangents.zeroLike(inner, inner.extract(whole, place.path, subscripts));
    };
    array = madeIf(builder, both(builder, isHere, overlaps), zero, array);
  }
  return array;
}

Values Loans::lend(Builder& builder) {
  // A zero gets its shape from the adjoint, so all zeros are made before any adjoint is taken.
  Values lent;
  for (Loan& loan : loans) lent.push_back(substitute(builder, loan));
  for (size_t i = 0; i < loans.size(); ++i)
    for (size_t k = 0; k < loans[i].places.size(); ++k) {
      const Place& place = loans[i].places[k];
      Values subscripts = adjoints.primals.restore(place.subscripts);
      lent[i] = adjoints.changeIf(builder, loans[i].isTaken[k], place.root, lent[i], [&](Builder& inner, Value* whole) {
        if (place.path.empty()) return Values{inner.defaultOf(whole->type), whole};
        auto [rest, part] = inner.take(whole, place.path, subscripts);
        return Values{rest, part};
      });
    }
  return lent;
}

void Loans::giveBack(Builder& builder, ValueSpan returned) {
  // An array that is put back leaves an empty one here, so that each has one last use, and moves.
  Values left = toValues(returned);
  for (size_t i = 0; i < loans.size(); ++i)
    for (size_t k = 0; k < loans[i].places.size(); ++k) {
      const Place& place = loans[i].places[k];
      Values subscripts = adjoints.primals.restore(place.subscripts);
      Value* part = left[i];
      left[i] = adjoints.changeIf(builder, loans[i].isTaken[k], place.root, part, [&](Builder& inner, Value* whole) {
        return Values{inner.update(whole, place.path, subscripts, part), inner.defaultOf(part->type)};
      });
    }
  for (size_t i = 0; i < loans.size(); ++i)
    if (loans[i].mayBeBlocked) adjoints.add(builder, loans[i].array, left[i]);
}

} // namespace talus::autodiff
