#include "passes/autodiff/OmittedTangents.h"

#include "ir/Views.h"

#include <algorithm>

namespace talus::autodiff {

void OmittedTangents::note(Builder& builder, const Value* array, Value* tangent) {
  isOmitted[array] = builder.compare(Op::Equal, builder.count(tangent), builder.integer(0));
}

bool OmittedTangents::mayChooseAConstant(const Value* chosen) const {
  if (!chosen->type.isArray()) return false;
  Sources sources = sourcesOf(chosen);
  return sources.areBorrowed && sources.mayBeConstant;
}

/// An owned array may be changed in place later, and its tangent must then move with it.
OmittedTangents::Sources OmittedTangents::sourcesOf(const Value* array) const {
  if (std::optional<Sources> found = known.lookup(array)) return *found;
  bool isConstant = mayLack(array) || (!activity.isActive(array) && !array->definedBy(Op::Default));
  Values alternatives;
  Sources sources{.mayBeConstant = isConstant};
  if (auto choice = array->match<op::Select>()) {
    alternatives = {choice->ifTrue, choice->ifFalse};
  } else if (array->definedBy(Op::If)) {
    alternatives = {Choice(*array->def).yielded(0, array), Choice(*array->def).yielded(1, array)};
  } else if (auto part = array->match<op::Extract>()) {
    sources.mayBeConstant |= sourcesOf(part->base).mayBeConstant;
  } else if (array->def) {
    sources.areBorrowed = array->definedBy(Op::Default) || array->definedBy(Op::GlobalGet);
  } else {
    const Values& parameters = source.entry().arguments;
    sources.areBorrowed = std::ranges::count(parameters, array) != 0 && !source.parameters[array->index].owned;
  }
  for (const Value* alternative : alternatives) {
    Sources inner = sourcesOf(alternative);
    sources = {sources.areBorrowed && inner.areBorrowed, sources.mayBeConstant || inner.mayBeConstant};
  }
  known[array] = sources;
  return sources;
}

Value* OmittedTangents::extract(Builder& builder, const Inst& inst, Value* tangent, ValueSpan subscripts) {
  Access access(inst);
  Type type = inst.result()->type;
  Value* lacks = isOmitted.lookup(access.base);
  if (type.isArray()) isOmitted[inst.result()] = lacks;
  auto zero = [&](Builder& inner) { return Values{type.isFloat() ? inner.real(type, 0) : inner.defaultOf(type)}; };
  auto part = [&](Builder& inner) { return Values{inner.extract(tangent, access.path, subscripts)}; };
  return builder.ifThenElse(lacks, zero, part).front();
}

Value* OmittedTangents::fill(Builder& builder, const Value* array, Value* tangent,
                             FunctionRef<Value*(Builder&)> zero) const {
  Value* lacks = isOmitted.lookup(array);
  auto make = [&](Builder& inner) { return Values{zero(inner)}; };
  auto skip = [&](Builder& inner) { return Values{inner.defaultOf(array->type)}; };
  return builder.select(lacks, builder.ifThenElse(lacks, make, skip).front(), tangent);
}

} // namespace talus::autodiff
