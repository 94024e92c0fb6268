#pragma once

#include "ir/Inst.h"
#include "ir/verify/Fault.h"

namespace talus::verify {

using Types = std::vector<Type>;

/// Whether it holds a `Tangent<…>`. Such a type matches any other, since TIL does not keep the generic constraints
/// (such as `T.TangentVector == T`) that would tell which type it is.
bool holdsTangent(Type type);

void requireType(Type found, Type wanted, std::string_view what);
/// `noun` is the singular, such as "operand".
void requireTypes(ValueSpan values, const Types& wanted, std::string_view noun);
/// The indices must rise, and each must be below `count`.
void requireIndices(std::span<const int> indices, size_t count, std::string_view noun);

/// States what an instruction takes and gives.
class Signature {
public:
  explicit Signature(const Inst& inst) : inst(inst) {}

  /// These throw unless there is such an operand, or exactly one result.
  Type operand(size_t position) const;
  Type result() const;

  void takes(const Types& wanted) const { requireTypes(inst.operands, wanted, "operand"); }
  void gives(const Types& wanted) const { requireTypes(inst.results, wanted, "result"); }
  void is(const Types& operands, const Types& results) const {
    takes(operands);
    gives(results);
  }

  const Inst& inst;
};

} // namespace talus::verify
