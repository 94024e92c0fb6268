// Counting, listing and replacing the differentiable scalars of a value.
#include "passes/lower/Derived.h"

namespace talus {
namespace {

Type doubles() { return Type::array(Type::f64()); }

/// The one field that holds all the differentiable scalars, as a matrix's elements do.
std::optional<size_t> onlyDifferentiableField(Type type) {
  if (!type.isAggregate() || (type.is(TypeKind::Nominal) && type.decl().isEnum)) return std::nullopt;
  std::vector<Part> parts = partsOf(type, Part::Differentiable);
  return parts.size() == 1 ? std::optional(parts[0].field) : std::nullopt;
}

/// Hands `state` through `step` for each element, or for each differentiable part that is present.
Values foldParts(Writer& writer, Value* x, Values state, FunctionRef<Values(Writer&, Value* part, Values state)> step) {
  if (x->type.isArray())
    return writer.forEachIndex(x, state, [&](Writer& body, Value* index, Values carried) {
      return step(body, body.elementAt(x, index), std::move(carried));
    });
  for (const Part& part : partsOf(x->type, Part::Differentiable))
    if (fixedScalarCount(part.type) != 0)
      state = writer.ifPresent(x, part.field, state,
                               [&](Writer& arm) { return step(arm, arm.field(x, part.field), state); });
  return state;
}

Values writeScalarCount(Writer& writer, Value* x) {
  if (std::optional<int64_t> count = fixedScalarCount(x->type)) return {writer.integer(*count)};
  if (std::optional<int64_t> each = x->type.isArray() ? fixedScalarCount(x->type.element()) : std::nullopt) {
    Value* count = writer.count(x);
    return {each == 1 ? count : writer.multiply(count, writer.integer(*each))};
  }
  return foldParts(writer, x, {writer.integer(0)}, [](Writer& inner, Value* part, const Values& total) {
    return Values{inner.add(total[0], inner.derive(scalarCountRecipe, {part}))};
  });
}

/// Puts x's scalars into the list, from the offset on. Gives the list and the next offset.
Values writeStoreScalars(Writer& writer, Value* x, Value* list, Value* offset);
const Recipe storeScalarsRecipe{"store_scalars",
                                [](const std::vector<Type>&) { return std::vector{doubles(), Type::integer()}; },
                                spread<writeStoreScalars>, /*ownedParameter=*/1};

Values writeStoreScalars(Writer& writer, Value* x, Value* list, Value* offset) {
  if (x->type.isFloat())
    return {writer.withElement(list, offset, writer.convert(x, Type::f64()), Initializes),
            writer.add(offset, writer.integer(1))};
  return foldParts(writer, x, {list, offset}, [](Writer& inner, Value* part, const Values& state) {
    return inner.deriveAll(storeScalarsRecipe, {part, state[0], state[1]});
  });
}

Values writeFlatten(Writer& writer, Value* x) {
  if (x->type == doubles()) return {x};
  if (x->type.isFloat()) return {writer.value(op::ArrayLiteral{{writer.convert(x, Type::f64())}}, doubles())};
  if (std::optional<size_t> field = onlyDifferentiableField(x->type))
    return writer.deriveAll(flattenRecipe, {writer.field(x, *field)});
  Value* list = writer.allocate(doubles(), writer.derive(scalarCountRecipe, {x}));
  return {writer.derive(storeScalarsRecipe, {x, list, writer.integer(0)})};
}

/// Replaces x's scalars by those of the list, from the offset on. Gives the new x and the next offset.
Values writeLoadScalars(Writer& writer, Value* x, Value* list, Value* offset);
const Recipe loadScalarsRecipe{"load_scalars",
                               [](const std::vector<Type>& types) { return std::vector{types[0], Type::integer()}; },
                               spread<writeLoadScalars>};

Values writeLoadScalars(Writer& writer, Value* x, Value* list, Value* offset) {
  if (x->type.isFloat())
    return {writer.convert(writer.elementAt(list, offset), x->type), writer.add(offset, writer.integer(1))};
  if (x->type.isArray()) {
    Value* room = writer.allocate(x->type, writer.count(x));
    return writer.forEachIndex(x, {room, offset}, [&](Writer& body, Value* index, const Values& state) {
      Values loaded = body.deriveAll(loadScalarsRecipe, {body.elementAt(x, index), list, state[1]});
      return Values{body.withElement(state[0], index, loaded[0], Initializes), loaded[1]};
    });
  }
  Values fields;
  for (const Part& part : partsOf(x->type)) {
    Values loaded{writer.field(x, part.field), offset};
    if (part.role == Part::Differentiable && fixedScalarCount(part.type) != 0)
      loaded = writer.ifPresent(x, part.field, {writer.defaultOf(part.type), offset}, [&](Writer& arm) {
        return arm.deriveAll(loadScalarsRecipe, {loaded[0], list, offset});
      });
    fields.push_back(loaded[0]);
    offset = loaded[1];
  }
  return {writer.value(op::Aggregate{fields}, x->type), offset};
}

Values writeUnflatten(Writer& writer, Value* x, Value* list) {
  if (std::optional<size_t> field = onlyDifferentiableField(x->type)) {
    Value* part = writer.derive(unflattenRecipe, {writer.field(x, *field), list});
    return {writer.update(x, {static_cast<int>(*field)}, {}, part)};
  }
  Values counts{writer.count(list), writer.derive(scalarCountRecipe, {x})};
  writer.check(writer.equals(counts[0], counts[1]), "shape mismatch: {} scalars are given where {} are expected",
               counts);
  return {x->type == doubles() ? list : writer.derive(loadScalarsRecipe, {x, list, writer.integer(0)})};
}

} // namespace

const Recipe scalarCountRecipe{"scalar_count", gives<Type::integer>, spread<writeScalarCount>};
const Recipe flattenRecipe{"flatten", gives<doubles>, spread<writeFlatten>};
const Recipe unflattenRecipe{"unflatten", givesFirstType, spread<writeUnflatten>};

} // namespace talus
