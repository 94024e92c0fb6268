#include "passes/lanes/Widening.h"

namespace talus::lanes {
namespace {

using LeafChange = FunctionRef<Value*(Builder&, Value* leaf, Type wanted)>;

Value* copyLeaves(Builder& builder, Value* source, Value* target, Indices path, Value* index, LeafChange change) {
  Type wanted = typeAtPath(target->type, path);
  if (!wanted.isAggregate())
    return builder.update(target, path, {&index, 1},
                          change(builder, builder.extract(source, path, {&index, 1}), wanted), Initializes);
  path.push_back(0);
  for (; path.back() < std::ssize(wanted.fields()); ++path.back())
    target = copyLeaves(builder, source, target, path, index, change);
  return target;
}

/// Emits a loop that copies `count` elements into an array of the type `wanted`, with each of their leaves changed.
Value* mapLeaves(Builder& builder, Value* array, Value* count, Type wanted, LeafChange change) {
  Value* target = builder.allocate(wanted, count);
  return builder.forLoop(builder.integer(0), count, {&target, 1},
                         [&](Builder& inner, Value* index, const Values& carried) {
                           return Values{copyLeaves(inner, array, carried[0], {indexStep}, index, change)};
                         })[0];
}

} // namespace

Value* widen(Builder& builder, Value* value, Type wide) {
  if (value->type == wide) return value;
  if (value->definedBy(Op::Default)) return builder.defaultOf(wide);
  if (wide.is(TypeKind::Lanes)) return builder.value(op::LaneSplat{{value}}, wide);
  if (auto aggregate = value->match<op::Aggregate>()) {
    Values fields;
    for (size_t i = 0; i < aggregate->fields.size(); ++i)
      fields.push_back(widen(builder, aggregate->fields[i], wide.fields()[i]));
    return builder.value(op::Aggregate{fields}, wide);
  }
  // A new array is made wide from the start, which saves a copy.
  if (auto allocation = value->match<op::ArrayAllocate>()) return builder.allocate(wide, allocation->count);
  if (auto repeat = value->match<op::ArrayRepeat>(); repeat && repeat->element->type.isFloat())
    return builder.repeat(widen(builder, repeat->element, wide.element()), repeat->count);
  return mapLeaves(builder, value, builder.count(value), wide,
                   [](Builder& inner, Value* leaf, Type wanted) { return widen(inner, leaf, wanted); });
}

Value* narrow(Builder& builder, Value* value, Value* lane, Type narrow) {
  if (value->type == narrow) return value;
  if (value->type.is(TypeKind::Lanes)) return builder.value(op::LaneGet{value, lane}, narrow);
  return narrowFirst(builder, value, builder.count(value), lane, narrow);
}

Value* withLane(Builder& builder, Value* wide, Value* lane, Value* array) {
  Type indices = Type::lanes(Type::integer(), wide->type.element().number());
  Value* isChosen =
      builder.compare(Op::Equal, builder.value(op::LaneIndices{}, indices), widen(builder, lane, indices));
  auto setElement = [&](Builder& inner, Value* index, const Values& carried) {
    Value* element = widen(inner, inner.elementAt(array, index), wide->type.element());
    Value* merged = inner.select(isChosen, element, inner.elementAt(carried[0], index));
    return Values{inner.withElement(carried[0], index, merged)};
  };
  return builder.forLoop(builder.integer(0), builder.count(wide), {&wide, 1}, setElement)[0];
}

Value* narrowFirst(Builder& builder, Value* array, Value* count, Value* lane, Type narrow) {
  return mapLeaves(builder, array, count, narrow,
                   [&](Builder& inner, Value* leaf, Type wanted) { return lanes::narrow(inner, leaf, lane, wanted); });
}

} // namespace talus::lanes
