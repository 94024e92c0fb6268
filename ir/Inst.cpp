#include "ir/Inst.h"

#include "support/Diagnostics.h"

namespace talus {
namespace {

bool isLent(const Inst& yield, size_t position) {
  op::Lent lent = yield.as<op::Yield>().lent;
  return std::binary_search(lent.begin(), lent.end(), static_cast<int>(position));
}

} // namespace

bool Operation::isSameAs(const Operation& other) const {
  return op == other.op && operands == other.operands && ((flags ^ other.flags) & ~markFlags) == 0 &&
         attributes == other.attributes;
}

size_t Operation::hash() const {
  auto hash = static_cast<uint64_t>(op);
  auto mix = [&](uint64_t bits) { hash = std::rotl((hash ^ bits) * 0x9E3779B97F4A7C15U, 29); };
  for (const Value* operand : operands) mix(operand->id);
  mix(attributes.hash());
  return hash;
}

void Inst::become(Operation operation) {
  operation.flags |= flags & infoOf(operation.op).allowedFlags();
  Operation::operator=(std::move(operation));
}

size_t Inst::countOf(Length length) const {
  switch (length) {
  case Length::One: return 1;
  case Length::OfParameters: return operands.front()->type.parameters().size();
  case Length::OfResults: return results.size();
  case Length::Rest: break;
  }
  size_t rest = operands.size();
  for (const OperandInfo& field : infoOf(op).operands)
    if (field.length != Length::Rest) rest -= countOf(field.length);
  return rest;
}

bool consumesOperand(const Inst& inst, size_t operand) {
  for (const OperandInfo& field : infoOf(inst.op).operands) {
    if (size_t count = inst.countOf(field.length); operand >= count) {
      operand -= count;
      continue;
    }
    switch (field.use) {
    case Use::Borrows: return false;
    case Use::Consumes: return true;
    case Use::AsCalleeDoes: return inst.operands.front()->type.parameters()[operand].owned;
    case Use::UnlessLent: return !isLent(inst, operand);
    }
  }
  internalError(format("'{}' has more operands than it declares", spelling(inst.op)));
}

bool isBorrowedResult(const Inst& inst, size_t result) {
  switch (infoOf(inst.op).gives) {
  case Gives::Nothing:
  case Gives::One:
  case Gives::Two:
  case Gives::Several: return false;
  case Gives::PartOfOperand:
  case Gives::PartOfGlobal:
  case Gives::PartsOfArena: return true;
  case Gives::WhatArmsYield: break;
  }
  return isLent(inst.body().terminator(), result);
}

Value* lenderOf(const Inst& inst) {
  return infoOf(inst.op).gives == Gives::PartOfOperand ? inst.operands.front() : nullptr;
}

Value* changedInPlace(const Inst& inst) { return traitsOf(inst.op).changesInPlace ? inst.operands.front() : nullptr; }

Type typeAtPath(Type base, std::span<const int> path) {
  for (int step : path) base = step == indexStep ? base.element() : base.fields().at(step);
  return base;
}

std::vector<Type> typesOf(ValueSpan values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (Value* value : values) types.push_back(value->type);
  return types;
}

} // namespace talus
