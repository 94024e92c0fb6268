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

Value* mapLeaves(Builder& builder, Value* array, Type wanted, LeafChange change) {
  Value* count = builder.count(array);
  Value* target = builder.value(Op::ArrayAllocate, {count}, wanted);
  return builder.forLoop(builder.integer(0), count, {&target, 1},
                         [&](Builder& inner, Value* index, const Values& carried) {
                           return Values{copyLeaves(inner, array, carried[0], {indexStep}, index, change)};
                         })[0];
}

} // namespace

Value* widen(Builder& builder, Value* value, Type wide) {
  if (value->type == wide) return value;
  if (value->definedBy(Op::Default)) return builder.defaultOf(wide);
  if (wide.is(TypeKind::Lanes)) return builder.value(Op::LaneSplat, {value}, wide);
  if (const Inst* aggregate = value->definedBy(Op::Aggregate)) {
    Values fields;
    for (size_t i = 0; i < aggregate->operands.size(); ++i)
      fields.push_back(widen(builder, aggregate->operands[i], wide.fields()[i]));
    return builder.value(Op::Aggregate, fields, wide);
  }
  if (const Inst* allocation = value->definedBy(Op::ArrayAllocate))
    return builder.value(Op::ArrayAllocate, allocation->operands, wide);
  if (const Inst* repeat = value->definedBy(Op::ArrayRepeat); repeat && repeat->operands[0]->type.isFloat())
    return builder.value(Op::ArrayRepeat, {widen(builder, repeat->operands[0], wide.element()), repeat->operands[1]},
                         wide);
  return mapLeaves(builder, value, wide,
                   [](Builder& inner, Value* leaf, Type wanted) { return widen(inner, leaf, wanted); });
}

Value* narrow(Builder& builder, Value* value, Value* lane, Type narrow) {
  if (value->type == narrow) return value;
  if (value->type.is(TypeKind::Lanes)) return builder.value(Op::LaneGet, {value, lane}, narrow);
  return mapLeaves(builder, value, narrow,
                   [&](Builder& inner, Value* leaf, Type wanted) { return lanes::narrow(inner, leaf, lane, wanted); });
}

} // namespace talus::lanes
