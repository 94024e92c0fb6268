#include "backend/interpreter/Operations.h"
#include "support/Format.h"

#include <new>

namespace talus::interpret {
namespace {

size_t checkedIndex(const Datum& array, const Datum& index) {
  if (static_cast<uint64_t>(index.integer()) >= array.items().size())
    throw Fault{format("index {} is outside a count of {}, with no check", index.integer(), array.items().size())};
  return index.integer();
}

Datum& ownPartAt(Datum& base, const Operands& operands) {
  Datum* part = &base;
  size_t next = 1;
  for (int step : operands.step.inst->attributes.indices) {
    size_t position = step == indexStep ? checkedIndex(*part, operands[next++]) : step;
    Data& items = part->ownItems();
    if (position >= items.size()) items.resize(position + 1);
    part = &items[position];
  }
  return *part;
}

} // namespace

size_t elementCount(int64_t count, size_t width) {
  constexpr uint64_t mostItems = uint64_t{1} << 36;
  if (count < 0) throw Fault{"its count is negative"};
  if (width != 0 && static_cast<uint64_t>(count) > mostItems / width) throw std::bad_alloc();
  return count * width;
}

Datum extract(const Operands& operands) {
  const Datum* part = &operands[0];
  size_t next = 1;
  for (int step : operands.step.inst->attributes.indices)
    part = &part->item(step == indexStep ? checkedIndex(*part, operands[next++]) : step);
  return *part;
}

void replacePart(const Operands& operands) {
  Datum base = operands.take(0);
  Datum& part = ownPartAt(base, operands);
  if (operands.step.op == Op::Take) {
    operands.give(std::exchange(part, {}), 1);
  } else {
    part = operands.take(operands.size() - 1);
  }
  operands.give(std::move(base));
}

Datum arrayOperation(const Operands& operands) {
  switch (operands.step.op) {
  case Op::ArrayRepeat: return Datum::ofItems(Data(elementCount(operands[1].integer()), operands[0]));
  case Op::ArrayAllocate: return Datum::ofItems(Data(elementCount(operands[0].integer())));
  case Op::ArrayCount: return Datum::ofInteger(std::ssize(operands[0].items()));
  default: break;
  }
  Datum array = operands.take(0);
  Data& elements = array.ownItems();
  if (operands.step.op == Op::ArrayAppend) {
    elements.push_back(operands.take(1));
  } else if (elements.empty()) {
    throw Fault{"the array is empty"};
  } else {
    elements.pop_back();
  }
  return array;
}

} // namespace talus::interpret
