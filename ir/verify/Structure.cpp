#include "ir/verify/Structure.h"

#include "ir/verify/Fault.h"

namespace talus::verify {
namespace {

void checkOperandCount(const Inst& inst) {
  size_t least = 0;
  bool takesMore = false;
  for (const OperandInfo& field : infoOf(inst.op).operands) {
    if (field.length == Length::OfParameters) {
      require(!inst.operands.empty(), "operand 0 is missing");
      Type callee = inst.operands.front()->type;
      require(callee.is(TypeKind::Function), "it needs a function, not '{}'", callee);
    }
    if (field.length == Length::Rest)
      takesMore = true;
    else
      least += inst.countOf(field.length);
  }
  size_t count = inst.operands.size();
  require(takesMore ? count >= least : count == least, "the number of operands is {}, but must be {}{}", count,
          takesMore ? "at least " : "", least);
}

/// Missing where any number will do.
std::optional<size_t> resultCount(Gives gives) {
  switch (gives) {
  case Gives::Nothing: return 0;
  case Gives::One:
  case Gives::PartOfOperand:
  case Gives::PartOfGlobal: return 1;
  case Gives::Two: return 2;
  case Gives::Several:
  case Gives::PartsOfArena:
  case Gives::WhatArmsYield: break;
  }
  return std::nullopt;
}

} // namespace

void checkStructure(const Inst& inst) {
  const OpInfo& info = infoOf(inst.op);
  if (Flags stray = inst.flags & ~info.allowedFlags())
    for (auto [flag, word] : flagSpellings) require((stray & flag) == 0, "it cannot have the flag '{}'", word);
  if (std::optional<size_t> count = resultCount(info.gives))
    require(inst.results.size() == count, "the number of results is {}, but must be {}", inst.results.size(), *count);
  checkOperandCount(inst);
}

} // namespace talus::verify
