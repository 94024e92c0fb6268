#include "passes/autodiff/reverse/Arrange.h"

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/autodiff/reverse/Places.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

bool hasArrays(ValueSpan values) { return std::ranges::any_of(typesOf(values), &Type::isArray); }

Value* remade(Builder& builder, Value* value) {
  auto aggregate = value->match<op::Aggregate>();
  if (!aggregate) return value;
  Values fields;
  for (Value* field : aggregate->fields) fields.push_back(remade(builder, field));
  return builder.value(op::Aggregate{fields}, value->type);
}

/// Sets the part at `path` leaf by leaf.
Value* updatedByLeaves(Builder& builder, const Inst& update, Value* base, Indices path, Value* element) {
  auto aggregate = element->match<op::Aggregate>();
  if (!aggregate) return builder.update(base, path, Access(update).subscripts, element, update.flags);
  path.push_back(0);
  for (Value* field : aggregate->fields) {
    base = updatedByLeaves(builder, update, base, path, field);
    ++path.back();
  }
  return base;
}

/// The adjoint of an element goes straight to the fields that it was made from. So those must be what a region uses,
/// and not an aggregate of them from outside it.
void remakeAggregates(Function& function) {
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (inst.op == Op::Aggregate) return false;
    if (auto update = inst.match<op::Update>(); update && update->element->definedBy(Op::Aggregate)) {
      Indices path(update->path.begin(), update->path.end());
      rewriter.replace(inst.result(), updatedByLeaves(builder, inst, update->base, path, update->element));
      return false;
    }
    for (Value*& operand : inst.operands) operand = remade(builder, operand);
    return true;
  });
}

} // namespace

bool arrangeArrays(Function& function) {
  bool usesArrays = false;
  walk(function, [&](const Inst& inst) { usesArrays = usesArrays || hasArrays(inst.operands); });
  if (!usesArrays) return false;
  remakeAggregates(function);
  ownership::prepareForMoves(function, [](Type type) { return type.isArray(); });
  separateChoosers(function);
  return true;
}

} // namespace talus::autodiff
