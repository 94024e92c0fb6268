#include "passes/autodiff/reverse/Adjoints.h"

#include "ir/Views.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

namespace {

/// Null stands for true.
Value* both(Builder& builder, Value* first, Value* second) {
  return first ? builder.binary(Op::And, first, second) : second;
}

/// Null stands for false.
Value* either(Builder& builder, Value* first, Value* second) {
  return first ? builder.binary(Op::Or, first, second) : second;
}

} // namespace

Value* Adjoints::orZero(Builder& builder, Value* value) {
  return of(value) ? of(value) : primals.zeroLike(builder, value);
}

Values Adjoints::ofEach(ValueSpan values) const {
  Values each;
  for (Value* value : values) each.push_back(of(value));
  return each;
}

void Adjoints::setEach(ValueSpan values, ValueSpan each) {
  for (size_t i = 0; i < values.size(); ++i) set(values[i], each[i]);
}

Values Adjoints::eachOrZero(Builder& builder, ValueSpan values) {
  Values each;
  for (Value* value : values) each.push_back(orZero(builder, value));
  return each;
}

Places Adjoints::placesOf(Value* array) const {
  Places places = facts.placesOf(array);
  std::erase_if(places, [&](const Place& place) { return !activity.isActive(place.root); });
  return places;
}

Values Adjoints::activeRoots(ValueSpan values) const {
  Values roots;
  std::unordered_set<const Value*> seen;
  for (Value* value : values)
    for (const Place& place : activity.isActive(value) ? placesOf(value) : Places())
      if (seen.insert(place.root).second) roots.push_back(place.root);
  return roots;
}

Value* Adjoints::holds(Builder& builder, const Place& place) {
  Value* all = nullptr;
  for (auto [condition, isTrue] : place.guards) {
    Value* restored = primals.restore(condition);
    all = both(builder, all, isTrue ? restored : builder.unary(Op::Not, restored));
  }
  return all;
}

Value* Adjoints::changeIf(Builder& builder, Value* condition, Value* root, Value* other, Change change) {
  Values before{orZero(builder, root)};
  if (other) before.push_back(other);
  auto changed = [&](Builder& inner) { return change(inner, before.front()); };
  Values after =
      condition ? builder.ifThenElse(condition, changed, [&](Builder&) { return before; }) : changed(builder);
  set(root, after.front());
  return after.back();
}

void Adjoints::add(Builder& builder, Value* value, Value* addend) { addAt(builder, value, {}, {}, addend); }

void Adjoints::addAt(Builder& builder, Value* base, op::Path path, ValueSpan subscripts, Value* addend) {
  if (!activity.isActive(base)) return;
  if (!facts.isView(base) && path.empty()) {
    Value* before = of(base);
    set(base, tangents.add(builder, before, addend));
    if (before && isOftenZero(before) && isOftenZero(addend)) markOftenZero(of(base));
    return;
  }
  for (Place& place : placesOf(base)) {
    place.path.insert(place.path.end(), path.begin(), path.end());
    Values restored = primals.restore(joined(place.subscripts, subscripts));
    changeIf(builder, holds(builder, place), place.root, nullptr, [&](Builder& inner, Value* sum) {
      return Values{tangents.addAt(inner, sum, place.path, restored, addend)};
    });
  }
}

bool Adjoints::Loans::isLent(Value* array) const {
  for (const Loan& loan : loans)
    for (const Place& lent : loan.array ? adjoints.placesOf(loan.array) : Places())
      if (std::ranges::any_of(adjoints.placesOf(array), [&](const Place& place) { return place.mayOverlap(lent); }))
        return true;
  return false;
}

/// Whether the place overlaps one that is out already: two rows of an array do so only if their subscripts are equal.
/// Null if it never does.
Value* Adjoints::Loans::overlapsEarlier(Builder& builder, const Place& place) const {
  Value* any = nullptr;
  for (const Loan& loan : loans)
    for (const Place& lent : loan.array ? adjoints.placesOf(loan.array) : Places()) {
      if (!place.mayOverlap(lent)) continue;
      Value* all = adjoints.holds(builder, lent);
      for (size_t i = 0; i < std::min(place.subscripts.size(), lent.subscripts.size()); ++i) {
        Values pair = adjoints.primals.restore(Values{place.subscripts[i], lent.subscripts[i]});
        all = both(builder, all, builder.compare(Op::Equal, pair.front(), pair.back()));
      }
      any = either(builder, any, all ? all : builder.boolean(true));
    }
  return any;
}

Value* Adjoints::Loans::scratchFor(Builder& builder, Value* array) {
  loans.push_back({nullptr});
  return scratchLike(builder, array);
}

Value* Adjoints::Loans::scratchLike(Builder& builder, Value* array) {
  Value* zero = adjoints.primals.zeroLike(builder, array);
  if (!isFlatArray(array->type)) return zero;
  // Nobody reads the sums, so the array need not be filled. `zero` gives the count, and is then dead code.
  return builder.allocate(array->type, zero->def->as<op::ArrayRepeat>().count);
}

Value* Adjoints::Loans::borrow(Builder& builder, Value* array) {
  if (!adjoints.activity.isActive(array)) return scratchFor(builder, array);
  Loan loan{array};
  Value* part = builder.defaultOf(array->type);
  for (const Place& place : adjoints.placesOf(array)) {
    Value* isTaken = adjoints.holds(builder, place);
    if (Value* overlaps = overlapsEarlier(builder, place)) {
      loan.isBlocked = either(builder, loan.isBlocked, both(builder, isTaken, overlaps));
      isTaken = both(builder, isTaken, builder.unary(Op::Not, overlaps));
    }
    loan.isTaken.push_back(isTaken);
    Values subscripts = adjoints.primals.restore(place.subscripts);
    part = adjoints.changeIf(builder, isTaken, place.root, part, [&](Builder& inner, Value* whole) {
      if (place.path.empty()) return Values{inner.defaultOf(whole->type), whole};
      auto [rest, taken] = inner.take(whole, place.path, subscripts);
      return Values{rest, taken};
    });
  }
  auto replaceIf = [&](Value* condition, FunctionRef<Value*(Builder&)> make) {
    auto made = [&](Builder& inner) { return Values{make(inner)}; };
    if (condition) part = builder.ifThenElse(condition, made, [&](Builder&) { return Values{part}; }).front();
  };
  replaceIf(loan.isBlocked, [&](Builder& inner) { return adjoints.primals.zeroLike(inner, array); });
  Value* isConstant = nullptr;
  for (const Place& place : adjoints.facts.placesOf(array))
    if (!adjoints.activity.isActive(place.root))
      isConstant = either(builder, isConstant, adjoints.holds(builder, place));
  replaceIf(isConstant, [&](Builder& inner) { return scratchLike(inner, array); });
  loans.push_back(std::move(loan));
  return part;
}

void Adjoints::Loans::giveBack(Builder& builder, ValueSpan returned) {
  // What is not put back stays here. So each array has one last use, and moves.
  Values left = toValues(returned);
  for (size_t i = 0; i < loans.size(); ++i) {
    Places places = loans[i].array ? adjoints.placesOf(loans[i].array) : Places();
    for (size_t k = 0; k < places.size(); ++k) {
      Values subscripts = adjoints.primals.restore(places[k].subscripts);
      Value* part = left[i];
      left[i] =
          adjoints.changeIf(builder, loans[i].isTaken[k], places[k].root, part, [&](Builder& inner, Value* whole) {
            return Values{inner.update(whole, places[k].path, subscripts, part), inner.defaultOf(part->type)};
          });
    }
  }
  // Where the adjoint was put back, this adds an empty array.
  for (size_t i = 0; i < loans.size(); ++i)
    if (loans[i].isBlocked) adjoints.add(builder, loans[i].array, left[i]);
}

} // namespace talus::autodiff
