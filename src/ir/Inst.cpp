#include "ir/Inst.h"

#include "ir/Views.h"

namespace talus {

Type typeAtPath(Type base, const Indices& path) {
  for (int step : path) base = step == indexStep ? base.element() : base.fields().at(step);
  return base;
}

std::vector<Type> typesOf(ValueSpan values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (Value* value : values) types.push_back(value->type);
  return types;
}

bool consumesOperand(const Inst& inst, size_t operand) {
  switch (inst.op) {
  case Op::Aggregate:
  case Op::Update:
  case Op::Take:
  case Op::ArrayLiteral:
  case Op::ArrayAppend:
  case Op::ArrayDropLast:
  case Op::Select:
  case Op::Store:
  case Op::GlobalSet:
  case Op::Closure:
  case Op::DifferentiableFunction:
  case Op::TapeStore:
  case Op::Destroy:
  case Op::For:
  case Op::While:
  case Op::Yield:
  case Op::Return: return true;
  case Op::MatrixProduct: return operand == 0;
  case Op::Apply: return operand > 0 && inst.operands[0]->type.parameters()[operand - 1].owned;
  default: return false;
  }
}

} // namespace talus
