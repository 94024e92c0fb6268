#include "backend/interpreter/Machine.h"

#include "backend/interpreter/Foreign.h"
#include "backend/interpreter/Operations.h"
#include "backend/interpreter/OwnershipChecker.h"
#include "ir/GlobalNames.h"
#include "ir/text/Syntax.h"
#include "runtime/Stop.h"
#include "support/Format.h"

#include <cmath>

namespace talus::interpret {
namespace {

std::string described(Type type, const Datum& value) {
  if (type.is(TypeKind::String)) return std::string(value.text());
  if (type.is(TypeKind::Bool)) return value.integer() ? "true" : "false";
  if (!type.isFloat()) return std::to_string(value.integer());
  if (std::isnan(value.real())) return "nan";
  return type.is(TypeKind::Float) ? text::realText(static_cast<float>(value.real())) : text::realText(value.real());
}

std::string checkMessage(const Operands& operands) {
  const Inst& inst = *operands.step.inst;
  std::string message;
  std::string_view rest = inst.attributes.text;
  for (size_t i = 1, hole = 0; i < operands.size() && (hole = rest.find("{}")) != std::string_view::npos; ++i) {
    message.append(rest.substr(0, hole)).append(described(inst.operands[i]->type, operands[i]));
    rest.remove_prefix(hole + 2);
  }
  return message.append(rest);
}

} // namespace

class Machine::Frame {
public:
  Frame(Machine& machine, const Callable& owner, Location callerSite)
      : machine(machine), module(*owner.module), code(*owner.code), callerSite(callerSite),
        registers(code.values.size()) {
    if (machine.checksOwnership) ownership.emplace(code);
  }

  Data run(Data arguments) {
    try {
      return operandsOf(runRegion(code.body, arguments)).takeFrom(0);
    } catch (Fault& fault) {
      throw LocatedFault{code.function, *current->inst, std::move(fault.cause)};
    } catch (const std::bad_alloc&) {
      stop("out of memory");
    }
  }

private:
  Operands operandsOf(const Step& step) { return {step, registers.data()}; }
  Location site() const { return current && current->inst->location ? current->inst->location : callerSite; }
  [[noreturn]] void stop(std::string_view cause) { runtime::stopAt(machine.siteText(site()), cause); }

  void clear(const Registers& dead) {
    for (Register value : dead) registers[value] = {};
  }

  /// Empties `arguments`, and gives the `yield` or `return` that ends the region.
  const Step& runRegion(const StepRegion& region, Data& arguments) {
    for (const StepBlock* block = &region.front();;) {
      for (size_t i = 0; i < arguments.size(); ++i) registers[block->arguments[i]] = std::move(arguments[i]);
      arguments.clear();
      const Step& exit = runBlock(*block);
      if (exit.op == Op::Unreachable) throw Fault{"it was reached"};
      if (exit.jumps.empty()) return exit;
      const Jump& jump = exit.jumps[exit.op == Op::CondBranch && !operandsOf(exit)[0].integer()];
      for (Register argument : jump.arguments) arguments.push_back(registers[argument]);
      block = &region[jump.block];
    }
  }

  const Step& runBlock(const StepBlock& block) {
    clear(block.dead);
    if (ownership && &block != &code.body.front()) ownership->enter(block);
    for (const Step& step : block.steps) {
      current = &step;
      Operands operands = operandsOf(step);
      if (ownership && step.involvesMemory) ownership->check(step);
      if (&step == &block.steps.back()) break;
      step.regions.empty() ? execute(operands) : runNested(operands);
      clear(step.dead);
    }
    if (ownership) ownership->leave(block);
    return block.steps.back();
  }

  void runNested(const Operands& operands) {
    const Step& step = operands.step;
    Data carried;
    const Step* exit = nullptr;
    if (step.op == Op::If) {
      exit = &runRegion(step.regions[operands[0].integer() ? 0 : 1], carried);
      operandsOf(*exit).takeInto(carried, 0);
    } else {
      step.op == Op::For ? runFor(operands, carried) : runWhile(operands, carried);
    }
    operands.giveAll(std::move(carried));
    if (ownership && step.involvesMemory) ownership->finish(step, exit);
  }

  void runFor(const Operands& operands, Data& carried) {
    int64_t begin = operands[0].integer();
    int64_t end = operands[1].integer();
    bool isReversed = operands.step.inst->has(Reversed);
    operands.takeInto(carried, 2);
    while (begin < end) {
      carried.insert(carried.begin(), Datum::ofInteger(isReversed ? --end : begin++));
      operandsOf(runRegion(operands.step.regions[0], carried)).takeInto(carried, 0);
    }
  }

  void runWhile(const Operands& operands, Data& carried) {
    operands.takeInto(carried, 0);
    for (bool again = true; again;) {
      Operands yielded = operandsOf(runRegion(operands.step.regions[0], carried));
      again = yielded[0].integer() != 0;
      yielded.takeInto(carried, 1);
    }
  }

  void execute(const Operands& operands) {
    const Step& step = operands.step;
    switch (step.op) {
    case Op::Constant:
    case Op::FunctionRef:
    case Op::WitnessFunction: return operands.give(known(step));
    case Op::Default:
    case Op::Variable:
    case Op::IsConstant: return operands.give({});
#define SCALAR_OP(Name, Spelling, Effect) case Op::Name:
#include "ir/Ops.def"
      return operands.give(compute(operands));
    case Op::Select: return operands.give(select(operands));

    case Op::Aggregate:
    case Op::ArrayLiteral:
    case Op::DifferentiableFunction: return operands.give(Datum::ofItems(operands.takeFrom(0)));
    case Op::Extract: return operands.give(extract(operands));
    case Op::Update:
    case Op::Take: return replacePart(operands);
    case Op::ArrayRepeat:
    case Op::ArrayAllocate:
    case Op::ArrayCount:
    case Op::ArrayAppend:
    case Op::ArrayDropLast: return operands.give(arrayOperation(operands));
    case Op::MatrixProduct: return operands.give(matrixProduct(operands));

    case Op::Check: return operands[0].integer() ? void() : stop(checkMessage(operands));
    case Op::CheckIndex: return checkIndex(operands[0].integer(), operands[1].integer());
    case Op::Load: return operands.give(step.emptiesVariable ? std::move(operands[0]) : operands[0]);
    case Op::Store: return void(operands[0] = operands.take(1));
    case Op::GlobalGet:
    case Op::GlobalSet: return accessGlobal(operands);

    case Op::Closure: return operands.give(Callable::of(operands[0]).bound(operands.takeFrom(1)));
    case Op::Apply: return apply(operands);
    case Op::ParallelMap:
    case Op::LaneMap: return map(operands);
    case Op::DifferentiableFunctionExtract: return operands.give(operands[0].item(step.inst->attributes.integer));
    case Op::Jvp: return operands.giveAll(machine.oracle.jvp(operands, site()));
    case Op::Vjp: return operands.giveAll(machine.oracle.vjp(operands, site()));
    case Op::CanDifferentiate: return operands.give(Datum::ofInteger(canDifferentiate(*step.inst)));
    case Op::WithoutDerivative: return operands.give(machine.oracle.withoutDerivative(operands[0]));
    case Op::Mute: return void(machine.thread.muteCount += step.inst->attributes.integer);

    case Op::TapeAllocate:
    case Op::TapeStore:
    case Op::TapeLoad:
    case Op::TapeMark:
    case Op::TapeRelease: return machine.tapes.run(operands);
    case Op::LaneSplat:
    case Op::LaneIndices:
    case Op::LaneGet:
    case Op::LaneAny:
    case Op::LaneMean: return operands.give(laneOperation(operands));
    case Op::Copy: return operands.give(operands.take(0));
    case Op::Destroy:
    case Op::Checkpoint: return;

    case Op::RequirementRef:
    case Op::Derived:
    case Op::WithRule:
    case Op::If:
    case Op::For:
    case Op::While:
    case Op::Yield:
    case Op::Return:
    case Op::Branch:
    case Op::CondBranch:
    case Op::Unreachable: throw Fault{"it cannot be interpreted; run 'specialize' first"};
    }
  }

  const Datum& known(const Step& step) {
    if (step.known) return *step.known;
    const Inst& inst = *step.inst;
    Program& program = machine.program;
    if (inst.op == Op::Constant) return step.known.emplace(constant(inst));
    if (inst.op == Op::WitnessFunction) return step.known.emplace(program.derivative(inst).bound());
    if (inst.op == Op::FunctionRef)
      return step.known.emplace(program.callable(module, *inst.attributes.function).bound());
    return step.known.emplace(Datum::ofInteger(static_cast<int64_t>(program.globalNumber(inst.attributes.text))));
  }

  /// Series can carry any derivative. The oracle also counts all code as being differentiated, so it times no strategy.
  static bool canDifferentiate(const Inst& inst) { return inst.derivativeKind() != DerivativeKind::Original; }

  void checkIndex(int64_t index, int64_t count) {
    if (index < 0 || index >= count) runtime::talus_stop_index(machine.siteText(site()), index, count);
  }

  void accessGlobal(const Operands& operands) {
    std::optional<Datum>& global = machine.program.global(known(operands.step).integer());
    if (operands.step.op == Op::GlobalSet) return void(global = operands.take(0));
    if (!global) stop(format("'{}' is read before it is set", sourceNameOfGlobal(operands.step.inst->attributes.text)));
    operands.give(*global);
  }

  void apply(const Operands& operands) {
    Datum function = operands.take(0);
    operands.giveAll(machine.apply(operands.step.inst->operands[0]->type, function, operands.takeFrom(1), site()));
  }

  void map(const Operands& operands) {
    Datum function = operands.take(0);
    Data arguments = operands.takeFrom(1);
    Data columns(operands.step.results.size());
    for (int64_t count = arguments[0].integer(), index = 0; index < count; ++index) {
      arguments[0] = Datum::ofInteger(index);
      Data row = machine.apply(operands.step.inst->operands[0]->type, function, arguments, site());
      for (size_t i = 0; i < columns.size(); ++i) columns[i].ownItems().push_back(std::move(row.at(i)));
    }
    operands.giveAll(std::move(columns));
  }

  Machine& machine;
  const Module& module;
  const Code& code;
  Location callerSite;
  Data registers;
  const Step* current = nullptr;
  std::optional<OwnershipChecker> ownership;
};

Data Machine::apply(Type type, const Datum& function, Data arguments, Location site) {
  const Datum& closure = type.functionKind() == FunctionKind::Differentiable ? function.item(0) : function;
  arguments.insert(arguments.end(), closure.items().begin(), closure.items().end());
  return call(Callable::of(closure), std::move(arguments), site);
}

Data Machine::call(Callable& callee, Data arguments, Location site) {
  const Function& function = *callee.function;
  if (static_cast<const char*>(__builtin_frame_address(0)) < thread.stackLimit)
    runtime::stopAt(siteText(site), "stack overflow: the recursion is too deep");
  if (arguments.size() != function.parameters.size() || function.genericCount != 0)
    throw Fault{format("'{}' is generic, or takes another number of arguments", function.name)};
  if (oracle.isDifferentiating())
    if (std::optional<Data> results = oracle.applyRule(callee, arguments, site)) return std::move(*results);
  if (!callee.definition) return callOutside(callee, arguments, site);
  Callable& definition = *callee.definition;
  if (!definition.code) definition.code = std::make_unique<Code>(*definition.function);
  return Frame(*this, definition, site).run(std::move(arguments));
}

Data Machine::callOutside(const Callable& callee, const Data& arguments, Location site) {
  if (!callee.foreignAddress) throw Fault{format("nothing defines '{}' with that type", callee.function->name)};
  thread.site = siteText(site);
  return callForeign(*callee.function, callee.foreignAddress, arguments);
}

runtime::Site Machine::siteText(Location site) {
  if (!site) return nullptr;
  auto [entry, isNew] = siteTexts.try_emplace(site.identity());
  if (isNew) entry->second = format("{}:{}", site.file(), site.line());
  return entry->second.c_str();
}

} // namespace talus::interpret
