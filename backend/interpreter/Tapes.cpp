#include "backend/interpreter/Tapes.h"

#include "backend/interpreter/Operations.h"

namespace talus::interpret {

Datum Tapes::allocate(int64_t count, size_t width) {
  tapes.push_back({++lastSerial, width, count, Data(elementCount(count, width))});
  return Datum::ofInteger(static_cast<int64_t>(uint64_t{lastSerial} << 32U | (tapes.size() - 1)));
}

Datum* Tapes::record(const Operands& operands, size_t width) {
  auto handle = static_cast<uint64_t>(operands[0].integer());
  auto position = static_cast<uint32_t>(handle);
  if (position >= tapes.size() || tapes[position].serial != handle >> 32U)
    throw Fault{"its tape was released, or never allocated"};
  Tape& tape = tapes[position];
  int64_t index = operands[1].integer();
  if (index < 0 || index >= tape.count || width != tape.width) throw Fault{"its tape has no such record"};
  return tape.fields.data() + index * width;
}

void Tapes::run(const Operands& operands) {
  const Step& step = operands.step;
  if (step.op == Op::TapeAllocate) {
    operands.give(allocate(operands[0].integer(), step.inst->attributes.types.size()));
  } else if (step.op == Op::TapeStore) {
    Datum* fields = record(operands, operands.size() - 2);
    for (size_t i = 2; i < operands.size(); ++i) fields[i - 2] = operands.take(i);
  } else if (step.op == Op::TapeLoad) {
    const Datum* fields = record(operands, step.results.size());
    for (size_t i = 0; i < step.results.size(); ++i) operands.give(fields[i], i);
  } else if (step.op == Op::TapeMark) {
    operands.give(Datum::ofInteger(std::ssize(tapes)));
  } else {
    auto mark = static_cast<uint64_t>(operands[0].integer());
    if (mark > tapes.size()) throw Fault{"its mark was released"};
    tapes.resize(mark);
  }
}

} // namespace talus::interpret
