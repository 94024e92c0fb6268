// What a running step reads and writes. Operands go by the names that ir/Instructions.h declares:
//
//   operands[&op::ArrayAppend::array]            one operand
//   operands.take(&op::ArrayAppend::element)     the same, but moved out if this is its last use
//   operands.list(&op::Apply::arguments)         a list of them
#pragma once

#include "backend/interpreter/Code.h"

namespace talus::interpret {

/// Names a field of the step's instruction that is one operand. The name becomes a number at compile time.
struct SingleField {
  template <class Fields, Use use>
  consteval SingleField(Operand<use> Fields::* field) : index(operandFieldIndex(field)) {}
  size_t index;
};

/// Likewise for a list of operands.
struct MultipleField {
  template <class Fields, Use use, Length length>
  consteval MultipleField(OperandList<use, length> Fields::* field) : index(operandFieldIndex(field)) {}
  size_t index;
};

/// Consecutive operands of a step, in the registers of one call.
class OperandRun {
public:
  OperandRun(std::span<const Source> sources, Datum* registers) : sources(sources), registers(registers) {}

  size_t size() const { return sources.size(); }
  Datum& operator[](size_t position) const { return registers[sources[position].value]; }
  Datum& front() const { return (*this)[0]; }
  Datum& back() const { return (*this)[size() - 1]; }
  OperandRun withoutFirst() const { return {sources.subspan(1), registers}; }

  /// Moves the operand out if this is its last use. Since an instruction may use a value twice, take its operands in
  /// the order of their declaration.
  Datum take(size_t position) const {
    if (sources[position].isLast) return std::move((*this)[position]);
    return (*this)[position];
  }

  void takeInto(Data& data) const {
    for (size_t i = 0; i < size(); ++i) data.push_back(take(i));
  }

  Data takeAll() const {
    Data data;
    data.reserve(size());
    takeInto(data);
    return data;
  }

  Data copies() const {
    Data data;
    for (size_t i = 0; i < size(); ++i) data.push_back((*this)[i]);
    return data;
  }

private:
  std::span<const Source> sources;
  Datum* registers;
};

/// The operands and results of one step, in the registers of one call.
class Operands {
public:
  Operands(const Step& step, Datum* registers) : step(step), registers(registers) {}

  const Step& step;

  Datum& operator[](SingleField field) const { return all()[step.fieldStarts[field.index]]; }
  Datum take(SingleField field) const { return all().take(step.fieldStarts[field.index]); }
  Type typeOf(SingleField field) const { return step.inst->operands[step.fieldStarts[field.index]]->type; }

  OperandRun list(MultipleField field) const {
    const Source* sources = step.operands.data();
    return {{sources + step.fieldStarts[field.index], sources + step.fieldStarts[field.index + 1]}, registers};
  }
  /// For code that treats all operands alike.
  OperandRun all() const { return {step.operands, registers}; }

  void give(Datum result, size_t position = 0) const { registers[step.results[position]] = std::move(result); }

  void giveAll(Data results) const {
    if (results.size() != step.results.size()) throw Fault{"the callee gives another number of results"};
    for (size_t i = 0; i < results.size(); ++i) give(std::move(results[i]), i);
  }

private:
  Datum* registers;
};

} // namespace talus::interpret
