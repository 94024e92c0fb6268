// A function's body in the form that the interpreter runs.
#pragma once

#include "backend/interpreter/Datum.h"
#include "ir/Function.h"

#include <optional>

namespace talus::interpret {

using Register = uint32_t;
using Registers = std::vector<Register>;

struct Operand {
  Register source;
  /// Nothing reads the register afterwards, so its content may be moved out.
  bool isLast = false;
};

struct StepBlock;

struct Jump {
  /// Its position in the region.
  size_t block;
  Registers arguments;
};

struct Step {
  const Inst* inst;
  Op op;
  /// The scalar kind of the last operand, and its count of lanes or else 0.
  TypeKind scalar = TypeKind::Int;
  unsigned lanes = 0;
  /// Whether an operand or a result is of a type that owns memory.
  bool involvesMemory = false;
  /// A `load` whose variable is set before it is read again.
  bool emptiesVariable = false;
  std::vector<Operand> operands;
  Registers results;
  /// Cleared after the step, so that they share no array that is about to change.
  Registers dead;
  std::vector<std::vector<StepBlock>> regions;
  std::vector<Jump> jumps;
  /// The value of an instruction with no operands, or the number of a global, once it is known.
  mutable std::optional<Datum> known;
};

struct StepBlock {
  Registers arguments;
  /// Cleared on entry.
  Registers dead;
  std::vector<Step> steps;
};

using StepRegion = std::vector<StepBlock>;

struct Code {
  explicit Code(const Function& function);

  const Function& function;
  StepRegion body;
  /// The value that each register holds.
  std::vector<const Value*> values;
};

/// Fills in `isLast` and `dead`.
void markLastUses(Code& code);

} // namespace talus::interpret
