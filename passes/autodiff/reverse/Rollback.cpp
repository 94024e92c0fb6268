#include "passes/autodiff/reverse/Rollback.h"

#include "ir/Views.h"

#include <algorithm>

namespace talus::autodiff {

void Rollback::set(const Value* array, Value* version) {
  if (undone.contains(array)) versions[array] = version;
}

bool Rollback::isTaken(const Inst& inst, const Value* array) const {
  for (size_t i = 0; i < inst.operands.size(); ++i)
    if (inst.operands[i] == array && facts.moves(inst, i)) return undone.contains(array);
  return false;
}

void Rollback::setIfTaken(const Inst& inst, const Value* array, Value* version) {
  if (isTaken(inst, array)) set(array, version);
}

bool Rollback::has(Value* array) const {
  return std::ranges::all_of(facts.recipeOf(array).inputs, [&](const Value* input) {
    return !input->type.isArray() || of(input) || (undone.contains(input) && facts.isStable(input));
  });
}

void Rollback::storeTaken(const Inst& inst) {
  for (size_t i = 0; i < inst.operands.size(); ++i) {
    Value* array = inst.operands[i];
    if (undone.contains(array) && facts.moves(inst, i) && !of(array)) set(array, primals.storeHere(array));
  }
}

Values Rollback::restore(Builder& builder, ValueSpan values) {
  Values restored;
  for (Value* value : values) {
    Recipe recipe = facts.recipeOf(value);
    if (std::ranges::none_of(recipe.inputs, [&](const Value* input) { return of(input); })) {
      restored.push_back(primals.restore(value));
      continue;
    }
    Values inputs;
    for (Value* input : recipe.inputs) {
      inputs.push_back(versionOf(input));
      if (of(input)) primals.noteUndone(input, of(input));
    }
    recipe.emit(builder, cloner, inputs);
    restored.push_back(cloner.mapped(value));
  }
  return restored;
}

/// The part of the array as it was before the instruction. An aggregate is stored leaf by leaf.
Value* Rollback::oldPart(Builder& builder, const Inst& inst, Value* array, const Indices& path, ValueSpan subscripts) {
  Type type = typeAtPath(array->type, path);
  if (!type.isAggregate()) return primals.storeHere(primals.before(inst).extract(array, path, subscripts));
  Values fields;
  for (size_t i = 0; i < type.fields().size(); ++i) {
    Indices longer = path;
    longer.push_back(static_cast<int>(i));
    fields.push_back(oldPart(builder, inst, array, longer, subscripts));
  }
  return builder.value(op::Aggregate{fields}, type);
}

/// If the element that was put at this place is undone too, takes it out again. Gives the rest.
Value* Rollback::takeElement(Builder& builder, const Inst& inst, Value* version, op::Path path, ValueSpan subscripts,
                             Value* element) {
  if (!isTaken(inst, element)) return version;
  auto [rest, part] = builder.take(version, path, subscripts);
  set(element, part);
  return rest;
}

void Rollback::undo(Builder& builder, const Inst& inst) {
  Value* version = versionOf(inst.result());
  auto lastIndex = [](Builder at, Value* array) { return at.subtract(at.count(array), at.integer(1)); };
  if (auto push = inst.match<op::ArrayAppend>()) {
    version =
        takeElement(builder, inst, version, Indices{indexStep}, Values{lastIndex(builder, version)}, push->element);
    return setIfTaken(inst, push->array, builder.withoutLast(version));
  }
  if (auto drop = inst.match<op::ArrayDropLast>()) {
    Value* last = lastIndex(primals.before(inst), drop->array);
    return setIfTaken(inst, drop->array,
                      builder.appended(version, oldPart(builder, inst, drop->array, {indexStep}, {&last, 1})));
  }
  Access access(inst);
  Values subscripts = primals.restore(access.subscripts);
  if (inst.op == Op::Take)
    return setIfTaken(inst, access.base, builder.update(version, access.path, subscripts, versionOf(access.element)));
  version = takeElement(builder, inst, version, access.path, subscripts, access.element);
  // Nothing has read an element that was not yet set, so it may keep its later value.
  if (isTaken(inst, access.base) && !inst.has(Initializes)) {
    Value* old = oldPart(builder, inst, access.base, {access.path.begin(), access.path.end()}, access.subscripts);
    version = builder.update(version, access.path, subscripts, old);
  }
  setIfTaken(inst, access.base, version);
}

} // namespace talus::autodiff
