#include "backend/interpreter/Work.h"

namespace talus::interpret {
namespace {

enum class Visit : uint8_t { Copies, Frees };

/// How many elements a copy or a free of the value touches. A free skips an array of numbers, and both skip a
/// closure's captures, which are shared.
uint64_t elementsTouched(Type type, const Datum& value, Visit visit) {
  if (!value.hasObject() || type.isTrivial()) return 0;
  if (type.is(TypeKind::String)) return visit == Visit::Copies ? value.text().size() : 0;
  uint64_t count = 0;
  if (type.isAggregate()) {
    for (size_t i = 0; i < type.fields().size(); ++i) count += elementsTouched(type.fields()[i], value.item(i), visit);
  } else if (type.isArray()) {
    if (type.element().isTrivial()) return visit == Visit::Copies ? value.items().size() : 0;
    for (const Datum& element : value.items()) count += 1 + elementsTouched(type.element(), element, visit);
  }
  return count;
}

uint64_t elementsTouched(const Operands& operands, SingleField field, Visit visit) {
  return elementsTouched(operands.typeOf(field), operands[field], visit);
}

uint64_t elementsTouched(const Operands& operands) {
  const Step& step = operands.step;
  auto size = [&](SingleField field) { return static_cast<uint64_t>(operands[field].integer()); };
  if (step.op == Op::Copy) return elementsTouched(operands, &op::Copy::operand, Visit::Copies);
  if (step.op == Op::Destroy) return elementsTouched(operands, &op::Destroy::value, Visit::Frees);
  if (step.op == Op::ArrayLiteral) return step.operands.size();
  if (step.op == Op::ArrayRepeat)
    return size(&op::ArrayRepeat::count) * (1 + elementsTouched(operands, &op::ArrayRepeat::element, Visit::Copies));
  if (step.op == Op::ArrayAllocate)
    return step.inst->result()->type.element().isTrivial() ? 0 : size(&op::ArrayAllocate::count);
  if (step.op == Op::MatrixProduct)
    return size(&op::MatrixProduct::rows) * size(&op::MatrixProduct::columns) * (1 + size(&op::MatrixProduct::inner));
  return 0;
}

} // namespace

uint64_t workOf(const Operands& operands) { return 1 + (operands.step.involvesMemory ? elementsTouched(operands) : 0); }

uint64_t workOfForeignCall(const Function& function, const Data& arguments, const Data& results) {
  uint64_t work = 0;
  for (size_t i = 0; i < arguments.size(); ++i)
    work += elementsTouched(function.parameters[i].type, arguments[i], Visit::Copies);
  for (size_t i = 0; i < results.size(); ++i) work += elementsTouched(function.results[i], results[i], Visit::Copies);
  return work;
}

} // namespace talus::interpret
