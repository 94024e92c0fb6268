#pragma once

#include "backend/interpreter/Code.h"

namespace talus::interpret {

/// The operands and results of one step, in the registers of one call.
class Operands {
public:
  Operands(const Step& step, Datum* registers) : step(step), registers(registers) {}

  const Step& step;

  size_t size() const { return step.operands.size(); }
  Datum& operator[](size_t position) const { return registers[step.operands[position].source]; }

  /// Moves the operand out if this is its last use. Take operands in rising order.
  Datum take(size_t position) const {
    if (step.operands[position].isLast) return std::move((*this)[position]);
    return (*this)[position];
  }

  void takeInto(Data& data, size_t first) const {
    for (size_t i = first; i < size(); ++i) data.push_back(take(i));
  }

  Data takeFrom(size_t first) const {
    Data data;
    data.reserve(size() - first);
    takeInto(data, first);
    return data;
  }

  void give(Datum result, size_t position = 0) const { registers[step.results[position]] = std::move(result); }

  void giveAll(Data results) const {
    if (results.size() != step.results.size()) throw Fault{"the callee gives another number of results"};
    for (size_t i = 0; i < results.size(); ++i) give(std::move(results[i]), i);
  }

private:
  Datum* registers;
};

} // namespace talus::interpret
