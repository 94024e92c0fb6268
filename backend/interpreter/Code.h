// A function's body in the form that the interpreter runs.
#pragma once

#include "backend/interpreter/Datum.h"
#include "ir/FieldBinding.h"
#include "ir/Function.h"

#include <array>
#include <optional>

namespace talus::interpret {

using Register = uint32_t;
using Registers = std::vector<Register>;

/// Where a step finds one operand.
struct Source {
  Register value;
  /// Nothing reads the register afterwards, so its content may be moved out.
  bool isLast = false;
};

struct StepBlock;

struct Jump {
  /// Its position in the region.
  size_t block;
  Registers arguments;
};

/// An instruction, with what would be slow to work out each time that it runs.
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
  /// Of a `math`.
  MathFunction function = {};
  /// Of an `extract`, `take` or `update`.
  op::Path path;
  /// Where in `operands` each of the instruction's operand fields starts, and then where the last one ends.
  std::array<uint32_t, mostFields + 1> fieldStarts = {};
  std::vector<Source> operands;
  Registers results;
  /// Registers that nothing reads again. They are cleared after the step, since an array that they still shared would
  /// be copied when it is next changed.
  Registers dead;
  std::vector<std::vector<StepBlock>> regions;
  std::vector<Jump> jumps;
  /// Once it has run: the constant or function that it gives, or the number of the global that it names.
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
