#include "passes/autodiff/Sizes.h"

#include "support/Format.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

/// What an array costs besides its elements: three words that refer to them, and the allocator's work.
constexpr int64_t sizeOfEmptyArray = 8;
/// A type may hold itself.
constexpr unsigned deepestGuess = 3;

/// The size of the part at this path, with 0 for each subscript.
Value* guessPart(Builder& builder, Value* array, Indices path, const Values& subscripts) {
  Type type = typeAtPath(array->type, path);
  if (type.isAggregate()) {
    Value* sum = builder.integer(0);
    for (path.push_back(0); path.back() < std::ssize(type.fields()); ++path.back())
      sum = builder.add(sum, guessPart(builder, array, path, subscripts));
    return sum;
  }
  if (!type.isArray() || subscripts.size() == deepestGuess) return builder.integer(1);
  Value* count = builder.count(path.empty() ? array : builder.extract(array, path, subscripts));
  Value* zero = builder.integer(0);
  path.push_back(indexStep);
  Values each = builder.ifThenElse(
      builder.compare(Op::Equal, count, zero), [&](Builder&) { return Values{zero}; },
      [&](Builder& inner) { return Values{guessPart(inner, array, path, joined(subscripts, {&zero, 1}))}; });
  return builder.add(builder.multiply(count, each.front()), builder.integer(sizeOfEmptyArray));
}

} // namespace

Value* Sizes::guess(Builder& builder, ValueSpan arrays) {
  Value* sum = builder.integer(0);
  for (Value* array : arrays) sum = builder.add(sum, guessPart(builder, array, {}, {}));
  return sum;
}

Value* Sizes::of(Builder& builder, ValueSpan values, Value* limit) {
  Value* sum = builder.integer(0);
  for (Value* value : values)
    if (value->type.isArray()) sum = addArray(builder, sum, value, limit);
  return sum;
}

Value* Sizes::addArray(Builder& builder, Value* sum, Value* array, Value* limit) {
  std::vector<Type> leaves = leafTypes(array->type.element());
  Value* scalars = builder.multiply(builder.count(array), builder.integer(std::ssize(leaves)));
  sum = builder.add(sum, builder.add(scalars, builder.integer(sizeOfEmptyArray)));
  if (std::ranges::none_of(leaves, &Type::isArray)) return sum;
  return builder.call(walker(array->type), Values{sum, array, limit}).front();
}

/// Adds the arrays in the part of one element that the path leads to.
Value* Sizes::addRows(Builder& builder, Value* sum, Value* array, Value* index, const Indices& path, Value* limit) {
  Type type = typeAtPath(array->type, path);
  if (type.isArray()) return addArray(builder, sum, builder.extract(array, path, {&index, 1}), limit);
  for (size_t i = 0; type.isAggregate() && i < type.fields().size(); ++i) {
    Indices longer = path;
    longer.push_back(static_cast<int>(i));
    sum = addRows(builder, sum, array, index, longer, limit);
  }
  return sum;
}

Function& Sizes::walker(Type array) {
  Function*& function = walkers[array];
  if (function) return *function;
  function = module.createFunction({.name = format("$size<{}>", array),
                                    .home = module.name,
                                    .parameters = {{Type::integer()}, {array}, {Type::integer()}},
                                    .results = {Type::integer()}});
  Builder builder(*function, function->createEntry());
  Value* before = function->entry().arguments[0];
  Value* rows = function->entry().arguments[1];
  Value* limit = function->entry().arguments[2];
  Values last = builder.whileLoop(Values{builder.integer(0), before}, [&](Builder& body, const Values& carried) {
    Value* index = carried.front();
    Value* sum = carried.back();
    Value* goesOn =
        body.binary(Op::And, body.compare(Op::Less, index, body.count(rows)), body.compare(Op::Less, sum, limit));
    Values next = body.ifThenElse(
        goesOn, [&](Builder& inner) { return Values{addRows(inner, sum, rows, index, {indexStep}, limit)}; },
        [&](Builder&) { return Values{sum}; });
    return Values{goesOn, body.add(index, body.integer(1)), next.front()};
  });
  builder.returnValues({last.back()});
  return *function;
}

} // namespace talus::autodiff
