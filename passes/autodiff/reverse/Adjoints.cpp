#include "passes/autodiff/reverse/Adjoints.h"

#include "ir/DerivedNames.h"
#include "ir/Views.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

void Adjoints::set(const Value* value, Value* adjoint) {
  adjoints[value] = adjoint;
  if (adjoint) nameAfter(*value, "adjoint", *adjoint);
}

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

void Adjoints::setOmissible(Builder& builder, const Value* parameter, Value* accumulator) {
  set(parameter, accumulator);
  tests.push_back(builder.compare(Op::NotEqual, builder.count(accumulator), builder.integer(0)));
  isGiven[parameter] = tests.back();
}

bool Adjoints::mayBeConstant(Value* array) const {
  return std::ranges::any_of(facts.placesOf(array), [&](const Place& place) {
    return !activity.isActive(place.root) || isGiven.lookup(place.root);
  });
}

Value* Adjoints::isAt(Builder& builder, const Place& place) {
  std::unordered_map<const Guard*, Value*> known;
  auto evaluate = [&](auto& self, const Guard* guard) -> Value* {
    if (!guard || known[guard]) return known[guard];
    Value* any = nullptr;
    for (const Guard::Way& way : guard->ways) {
      Value* earlier = self(self, way.earlier.get());
      Value* condition = primals.restore(way.condition);
      Value* taken = both(builder, earlier, way.isTrue ? condition : builder.unary(Op::Not, condition));
      any = any ? builder.binary(Op::Or, any, taken) : taken;
    }
    return known[guard] = any;
  };
  return evaluate(evaluate, place.guard.get());
}

Value* Adjoints::holds(Builder& builder, const Place& place) {
  return both(builder, isAt(builder, place), isGiven.lookup(place.root));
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
  if (!facts.isView(base) && path.empty() && !isGiven.lookup(base)) {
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

} // namespace talus::autodiff
