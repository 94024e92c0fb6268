#include "passes/autodiff/reverse/Adjoints.h"

#include "ir/Views.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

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

Adjoints::Place Adjoints::placeOf(Value* value) const {
  if (!facts.isView(value)) return {value};
  Access access(*value->def);
  Place place = placeOf(access.base);
  place.path.insert(place.path.end(), access.path.begin(), access.path.end());
  append(place.subscripts, access.subscripts);
  return place;
}

Value* Adjoints::rootOf(Value* value) const { return placeOf(value).root; }

Values Adjoints::activeRoots(ValueSpan values) const {
  Values roots;
  std::unordered_set<const Value*> seen;
  for (Value* value : values)
    if (activity.isActive(value) && seen.insert(rootOf(value)).second) roots.push_back(rootOf(value));
  return roots;
}

void Adjoints::add(Builder& builder, Value* value, Value* addend) { addAt(builder, value, {}, {}, addend); }

void Adjoints::addAt(Builder& builder, Value* base, op::Path path, ValueSpan subscripts, Value* addend) {
  if (!activity.isActive(base)) return;
  Place place = placeOf(base);
  place.path.insert(place.path.end(), path.begin(), path.end());
  append(place.subscripts, subscripts);
  Value* before = place.path.empty() ? of(place.root) : orZero(builder, place.root);
  Value* sum = tangents.addAt(builder, before, place.path, primals.restore(place.subscripts), addend);
  if (before && isOftenZero(before) && isOftenZero(addend)) markOftenZero(sum);
  set(place.root, sum);
}

bool Adjoints::Loans::isLent(Value* array) const {
  Place place = adjoints.placeOf(array);
  return std::ranges::any_of(loans, [&](const Loan& loan) {
    if (!loan.isFromPlace) return false;
    Place lent = adjoints.placeOf(loan.array);
    auto [mine, theirs] = std::ranges::mismatch(place.path, lent.path);
    return lent.root == place.root && (mine == place.path.end() || theirs == lent.path.end());
  });
}

Value* Adjoints::Loans::scratchFor(Builder& builder, Value* array) {
  loans.push_back({nullptr, false});
  Value* zero = adjoints.primals.zeroLike(builder, array);
  if (!isFlatArray(array->type)) return zero;
  // Nobody reads the sums, so the array need not be filled. `zero` gives the count, and is then dead code.
  return builder.allocate(array->type, zero->def->as<op::ArrayRepeat>().count);
}

Value* Adjoints::Loans::borrow(Builder& builder, Value* array) {
  if (!adjoints.activity.isActive(array)) return scratchFor(builder, array);
  bool isFree = !isLent(array);
  loans.push_back({array, isFree});
  if (!isFree) return adjoints.primals.zeroLike(builder, array);
  Place place = adjoints.placeOf(array);
  Value* whole = adjoints.orZero(builder, place.root);
  if (place.path.empty()) return whole;
  auto [rest, part] = builder.take(whole, place.path, adjoints.primals.restore(place.subscripts));
  adjoints.set(place.root, rest);
  return part;
}

void Adjoints::Loans::giveBack(Builder& builder, ValueSpan returned) {
  for (size_t i = 0; i < loans.size(); ++i) {
    if (!loans[i].isFromPlace) continue;
    Place place = adjoints.placeOf(loans[i].array);
    adjoints.set(place.root, builder.update(adjoints.of(place.root), place.path,
                                            adjoints.primals.restore(place.subscripts), returned[i]));
  }
  for (size_t i = 0; i < loans.size(); ++i)
    if (!loans[i].isFromPlace && loans[i].array) adjoints.add(builder, loans[i].array, returned[i]);
}

} // namespace talus::autodiff
