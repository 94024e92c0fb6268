#include "ir/Inst.h"

#include "ir/Views.h"

#include <algorithm>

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

static bool isListed(const Inst& inst, size_t operand) {
  return std::binary_search(inst.attributes.indices.begin(), inst.attributes.indices.end(), static_cast<int>(operand));
}

bool isBorrowedResult(const Inst& inst, size_t result) {
  switch (inst.op) {
  case Op::Extract:
  case Op::GlobalGet:
  case Op::TapeLoad:
  case Op::DifferentiableFunctionExtract: return true;
  case Op::If: return isListed(inst.body().terminator(), result);
  default: return false;
  }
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
  case Op::Return: return true;
  case Op::Yield: return !isListed(inst, operand);
  case Op::MatrixProduct: return operand == 0;
  case Op::Apply: return operand > 0 && inst.operands[0]->type.parameters()[operand - 1].owned;
  default: return false;
  }
}

} // namespace talus
