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

/// The part at the path, once nothing on the way to it is shared with another datum.
Datum& ownPartAt(Datum& base, op::Path path, OperandRun subscripts) {
  Datum* part = &base;
  size_t next = 0;
  for (int step : path) {
    size_t position = step == indexStep ? checkedIndex(*part, subscripts[next++]) : step;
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
  const Datum* part = &operands[&op::Extract::base];
  OperandRun subscripts = operands.list(&op::Extract::subscripts);
  size_t next = 0;
  for (int step : operands.step.path)
    part = &part->item(step == indexStep ? checkedIndex(*part, subscripts[next++]) : step);
  return *part;
}

Datum update(const Operands& operands) {
  Datum base = operands.take(&op::Update::base);
  Datum& part = ownPartAt(base, operands.step.path, operands.list(&op::Update::subscripts));
  part = operands.take(&op::Update::element);
  return base;
}

void takePart(const Operands& operands) {
  Datum base = operands.take(&op::Take::base);
  Datum& part = ownPartAt(base, operands.step.path, operands.list(&op::Take::subscripts));
  operands.give(std::exchange(part, {}), 1);
  operands.give(std::move(base), 0);
}

Datum arrayRepeat(const Operands& operands) {
  size_t count = elementCount(operands[&op::ArrayRepeat::count].integer());
  return Datum::ofItems(Data(count, operands[&op::ArrayRepeat::element]));
}

Datum arrayAppend(const Operands& operands) {
  Datum array = operands.take(&op::ArrayAppend::array);
  array.ownItems().push_back(operands.take(&op::ArrayAppend::element));
  return array;
}

Datum arrayDropLast(const Operands& operands) {
  Datum array = operands.take(&op::ArrayDropLast::array);
  if (array.items().empty()) throw Fault{"the array is empty"};
  array.ownItems().pop_back();
  return array;
}

} // namespace talus::interpret
