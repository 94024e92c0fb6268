#include "backend/interpreter/OwnershipChecker.h"

#include "ir/text/InstPrinter.h"
#include "support/Format.h"

namespace talus::interpret {
namespace {

/// The register of `lenderOf`, if the instruction has one.
std::optional<Register> lenderRegister(const Step& step) {
  auto lender = std::ranges::find(step.inst->operands, lenderOf(*step.inst));
  if (lender == step.inst->operands.end()) return std::nullopt;
  return step.operands[lender - step.inst->operands.begin()].value;
}

} // namespace

OwnershipChecker::OwnershipChecker(const Code& code) : code(code), holdings(code.values.size()) {
  const Registers& parameters = code.body.front().arguments;
  for (size_t i = 0; i < parameters.size(); ++i)
    code.function.parameters[i].owned ? own(parameters[i]) : lend(parameters[i], std::nullopt);
}

void OwnershipChecker::own(Register value) {
  if (isTracked(value)) holdings[value] = {State::Owned, value, ++lastLife};
}

void OwnershipChecker::lend(Register value, std::optional<Register> lender) {
  if (!isTracked(value)) return;
  holdings[value] = lender ? holdings[*lender] : Holding();
  holdings[value].state = State::Borrowed;
}

void OwnershipChecker::enter(const StepBlock& block) {
  for (Register argument : block.arguments) own(argument);
}

void OwnershipChecker::requireAlive(const Step& step, size_t operand) const {
  const Holding& holding = holdings[step.operands[operand].value];
  if (holding.state == State::Consumed) throw Fault{format("operand {} was consumed already", operand)};
  if (holding.state != State::Borrowed || holding.life == 0) return;
  const Holding& owner = holdings[holding.owner];
  if (owner.state != State::Owned || owner.life != holding.life)
    throw Fault{format("operand {} is borrowed from a value that was consumed", operand)};
}

void OwnershipChecker::check(const Step& step) {
  const Inst& inst = *step.inst;
  for (size_t i = 0; i < step.operands.size(); ++i) {
    Holding& holding = holdings[step.operands[i].value];
    if (holding.state == State::Untracked || !consumesOperand(inst, i)) continue;
    requireAlive(step, i);
    if (holding.state == State::Borrowed) throw Fault{format("it consumes operand {}, which is only borrowed", i)};
    holding.state = State::Consumed;
  }
  // These come second, since an instruction must not borrow from what it consumes.
  for (size_t i = 0; i < step.operands.size(); ++i)
    if (!consumesOperand(inst, i)) requireAlive(step, i);
  if (!step.regions.empty()) return;
  for (size_t i = 0; i < step.results.size(); ++i)
    isBorrowedResult(inst, i) ? lend(step.results[i], lenderRegister(step)) : own(step.results[i]);
}

void OwnershipChecker::finish(const Step& owner, const Step* exit) {
  for (size_t i = 0; i < owner.results.size(); ++i)
    isBorrowedResult(*owner.inst, i) ? lend(owner.results[i], exit->operands[i].value) : own(owner.results[i]);
}

void OwnershipChecker::leave(const StepBlock& block) const {
  auto requireConsumed = [&](const Registers& values) {
    for (Register value : values)
      if (holdings[value].state == State::Owned)
        throw Fault{format("{} is never consumed", text::InstPrinter(code.function).name(code.values[value]))};
  };
  requireConsumed(block.arguments);
  for (const Step& step : block.steps)
    if (step.involvesMemory) requireConsumed(step.results);
}

} // namespace talus::interpret
