#include "backend/interpreter/Operations.h"
#include "support/Format.h"

#include <new>
#include <set>

namespace talus::interpret {
namespace {

size_t checkedIndex(const Datum& array, const Datum& index) {
  if (static_cast<uint64_t>(index.integer()) >= array.items().size())
    throw Fault{format("index {} is outside a count of {}, with no check", index.integer(), array.items().size())};
  return index.integer();
}

/// The part at the path, once nothing on the way to it is shared with another datum.
template <class Subscripts> Datum& ownPartAt(Datum& base, op::Path path, const Subscripts& subscripts) {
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

template <class Subscripts> const Datum& partAt(const Datum& base, op::Path path, const Subscripts& subscripts) {
  const Datum* part = &base;
  size_t next = 0;
  for (int step : path) part = &part->item(step == indexStep ? checkedIndex(*part, subscripts[next++]) : step);
  return *part;
}

/// The subscripts of one lane. They follow the base among the operands.
struct LaneSubscripts {
  const Datum& operator[](size_t position) const { return operandInLane(operands, 1 + position, lane); }
  const Operands& operands;
  unsigned lane;
};

bool reachesLanes(const Step& step) {
  return typeAtPath(step.inst->operands.front()->type, step.path).is(TypeKind::Lanes);
}

} // namespace

std::vector<unsigned> activeLanes(const Operands& operands) {
  std::vector<unsigned> lanes;
  for (unsigned lane = 0; lane < operands.step.lanes; ++lane)
    if (operands.all().back().item(lane).integer()) lanes.push_back(lane);
  if (lanes.empty()) throw Fault{"its mask is empty"};
  return lanes;
}

const Datum& operandInLane(const Operands& operands, size_t position, unsigned lane) {
  const Datum& operand = operands.all()[position];
  return operands.step.inst->operands[position]->type.is(TypeKind::Lanes) ? operand.item(lane) : operand;
}

Datum laneRead(const Operands& operands) {
  const Step& step = operands.step;
  Data lanes(step.lanes, strayLane(step.inst->result()->type));
  bool isWide = reachesLanes(step);
  for (unsigned lane : activeLanes(operands)) {
    const Datum& part = partAt(operands[&op::AnyLaneRead::base], step.path, LaneSubscripts{operands, lane});
    lanes[lane] = step.op == Op::LaneCount ? Datum::ofInteger(std::ssize(part.items()))
                  : isWide                 ? part.item(lane)
                                           : part;
  }
  return Datum::ofItems(std::move(lanes));
}

Datum laneWrite(const Operands& operands) {
  const Step& step = operands.step;
  Datum base = operands.take(&op::AnyLaneWrite::base);
  TypeKind kind = operands.typeOf(&op::AnyLaneWrite::element).element().kind();
  bool isWide = reachesLanes(step);
  std::set<const Datum*> written;
  for (unsigned lane : activeLanes(operands)) {
    Datum* part = &ownPartAt(base, step.path, LaneSubscripts{operands, lane});
    if (isWide) {
      part->ownItems().resize(step.lanes);
      part = &part->ownItems()[lane];
    }
    if (step.op == Op::LaneUpdate && !written.insert(part).second) throw Fault{"two of its lanes set one element"};
    const Datum& element = operands[&op::AnyLaneWrite::element].item(lane);
    *part = step.op == Op::LaneAdd ? sumOf(kind, *part, element) : element;
  }
  return base;
}

size_t elementCount(int64_t count, size_t width) {
  constexpr uint64_t mostItems = uint64_t{1} << 36;
  if (count < 0) throw Fault{"its count is negative"};
  if (width != 0 && static_cast<uint64_t>(count) > mostItems / width) throw std::bad_alloc();
  return count * width;
}

Datum extract(const Operands& operands) {
  return partAt(operands[&op::Extract::base], operands.step.path, operands.list(&op::Extract::subscripts));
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
