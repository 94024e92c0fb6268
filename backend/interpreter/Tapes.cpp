#include "backend/interpreter/Tapes.h"

#include "backend/interpreter/Operations.h"

namespace talus::interpret {

Datum Tapes::allocate(const Operands& operands) {
  return allocate(operands[&op::TapeAllocate::count].integer(), operands.step.inst->namedTypes().size());
}

Datum Tapes::allocate(int64_t count, size_t width) {
  tapes.push_back({++lastSerial, width, count, Data(elementCount(count, width))});
  return Datum::ofInteger(static_cast<int64_t>(uint64_t{lastSerial} << 32U | (tapes.size() - 1)));
}

Datum* Tapes::record(const Datum& handle, int64_t index, size_t width) {
  auto bits = static_cast<uint64_t>(handle.integer());
  auto position = static_cast<uint32_t>(bits);
  auto serial = static_cast<uint32_t>(bits >> 32U);
  bool isInArena = position < tapes.size() && tapes[position].serial == serial;
  if (!isInArena && !keptTapes.contains(serial)) throw Fault{"its tape was released, or never allocated"};
  Tape& tape = isInArena ? tapes[position] : keptTapes.at(serial);
  if (index < 0 || index >= tape.count || width != tape.width) throw Fault{"its tape has no such record"};
  return tape.fields.data() + index * width;
}

void Tapes::store(const Operands& operands) {
  OperandRun stored = operands.list(&op::TapeStore::record);
  Datum* fields = record(operands[&op::TapeStore::tape], operands[&op::TapeStore::index].integer(), stored.size());
  for (size_t i = 0; i < stored.size(); ++i) fields[i] = stored.take(i);
}

void Tapes::load(const Operands& operands) {
  size_t width = operands.step.results.size();
  const Datum* fields = record(operands[&op::TapeLoad::tape], operands[&op::TapeLoad::index].integer(), width);
  for (size_t i = 0; i < width; ++i) operands.give(fields[i], i);
}

Datum Tapes::allocateForLanes(const Operands& operands) {
  Data handles;
  for (unsigned lane = 0; lane < operands.step.lanes; ++lane)
    handles.push_back(allocate(operands[&op::LaneTapeAllocate::counts].item(lane).integer(),
                               operands.step.inst->namedTypes().size()));
  return Datum::ofItems(std::move(handles));
}

/// The tape and the index are the first two operands.
Datum* Tapes::recordOfLane(const Operands& operands, unsigned lane, size_t width) {
  return record(operandInLane(operands, 0, lane), operandInLane(operands, 1, lane).integer(), width);
}

void Tapes::storeLanes(const Operands& operands) {
  OperandRun stored = operands.list(&op::LaneTapeStore::record);
  for (unsigned lane : activeLanes(operands)) {
    Datum* fields = recordOfLane(operands, lane, stored.size());
    for (size_t i = 0; i < stored.size(); ++i) fields[i] = stored[i].item(lane);
  }
}

void Tapes::loadLanes(const Operands& operands) {
  Data results;
  for (const Value* result : operands.step.inst->results)
    results.push_back(Datum::ofItems(Data(operands.step.lanes, strayLane(result->type))));
  for (unsigned lane : activeLanes(operands)) {
    const Datum* fields = recordOfLane(operands, lane, results.size());
    for (size_t i = 0; i < results.size(); ++i) results[i].ownItems()[lane] = fields[i];
  }
  operands.giveAll(std::move(results));
}

void Tapes::release(const Datum& mark) {
  auto count = static_cast<uint64_t>(mark.integer());
  if (count > tapes.size()) throw Fault{"its mark was released"};
  tapes.resize(count);
}

Datum Tapes::keep(const Operands& operands) {
  if (owners.size() >= nextCollection) collect();
  const Datum& opening = operands[&op::TapeKeep::opening];
  Kept kept{Datum::ofItems({operands[&op::TapeKeep::root]}, operands[&op::TapeKeep::maker].integer())};
  for (auto i = static_cast<size_t>(opening.integer()); i < tapes.size(); ++i) {
    kept.serials.push_back(tapes[i].serial);
    keptTapes.emplace(kept.serials.back(), std::move(tapes[i]));
  }
  release(opening);
  return owners.emplace_back(std::move(kept)).owner;
}

void Tapes::collect() {
  // The newest go first, since their tapes may hold older owners.
  for (auto kept = owners.rbegin(); kept != owners.rend(); ++kept)
    if (!kept->owner.isShared()) {
      for (uint32_t serial : kept->serials) keptTapes.erase(serial);
      kept->owner = Datum();
    }
  std::erase_if(owners, [](const Kept& kept) { return !kept.owner.hasObject(); });
  nextCollection = 2 * owners.size();
}

} // namespace talus::interpret
