#include "backend/interpreter/Machine.h"

#include "backend/interpreter/Foreign.h"
#include "backend/interpreter/Operations.h"
#include "backend/interpreter/OwnershipChecker.h"
#include "backend/interpreter/Work.h"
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
  auto check = operands.step.inst->as<op::AnyCheck>();
  OperandRun details = operands.list(&op::AnyCheck::details);
  std::string message;
  std::string_view rest = check.message;
  for (size_t i = 0, hole = 0; i < details.size() && (hole = rest.find("{}")) != std::string_view::npos; ++i) {
    message.append(rest.substr(0, hole)).append(described(check.details[i]->type, details[i]));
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
      return outputsOf(runRegion(code.body, arguments)).takeAll();
    } catch (Fault& fault) {
      throw LocatedFault{code.function, *current->inst, std::move(fault.cause)};
    } catch (const std::bad_alloc&) {
      stop("out of memory");
    }
  }

private:
  Operands operandsOf(const Step& step) { return {step, registers.data()}; }
  /// What a `yield` or `return` gives.
  OperandRun outputsOf(const Step& exit) { return operandsOf(exit).all(); }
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
      bool takesSecond = exit.op == Op::CondBranch && !operandsOf(exit)[&op::CondBranch::condition].integer();
      const Jump& jump = exit.jumps[takesSecond ? 1 : 0];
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
      if (machine.work) *machine.work += workOf(operands);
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
      exit = &runRegion(step.regions[operands[&op::If::condition].integer() ? 0 : 1], carried);
      outputsOf(*exit).takeInto(carried);
    } else {
      step.op == Op::For ? runFor(operands, carried) : runWhile(operands, carried);
    }
    operands.giveAll(std::move(carried));
    if (ownership && step.involvesMemory) ownership->finish(step, exit);
  }

  void runFor(const Operands& operands, Data& carried) {
    int64_t begin = operands[&op::For::begin].integer();
    int64_t end = operands[&op::For::end].integer();
    bool isReversed = operands.step.inst->has(Reversed);
    operands.list(&op::For::initial).takeInto(carried);
    while (begin < end) {
      carried.insert(carried.begin(), Datum::ofInteger(isReversed ? --end : begin++));
      outputsOf(runRegion(operands.step.regions[0], carried)).takeInto(carried);
    }
  }

  void runWhile(const Operands& operands, Data& carried) {
    operands.list(&op::While::initial).takeInto(carried);
    for (bool again = true; again;) {
      OperandRun yielded = outputsOf(runRegion(operands.step.regions[0], carried));
      again = yielded.front().integer() != 0;
      yielded.withoutFirst().takeInto(carried);
    }
  }

  void execute(const Operands& operands) {
    const Step& step = operands.step;
    switch (step.op) {
    case Op::Constant: return operands.give(known(step, [&] { return constant(*step.inst); }));
    case Op::Default: return operands.give({});
    case Op::Variable: return operands.give(Datum::ofItems(Data(1)));
    case Op::IsConstant: return operands.give(Datum::ofInteger(false));
    case SCALAR_OPS: return operands.give(compute(operands));
    case Op::Select: return operands.give(select(operands));

    case Op::Aggregate:
    case Op::ArrayLiteral:
    case Op::MakeDifferentiable:
    case Op::DifferentiableFunction: return operands.give(Datum::ofItems(operands.all().takeAll()));
    case Op::Extract: return operands.give(extract(operands));
    case Op::Update: return operands.give(update(operands));
    case Op::Take: return takePart(operands);
    case Op::ArrayRepeat: return operands.give(arrayRepeat(operands));
    case Op::ArrayAllocate:
      return operands.give(Datum::ofItems(Data(elementCount(operands[&op::ArrayAllocate::count].integer()))));
    case Op::ArrayCount: return operands.give(Datum::ofInteger(std::ssize(operands[&op::ArrayCount::array].items())));
    case Op::ArrayAppend: return operands.give(arrayAppend(operands));
    case Op::ArrayDropLast: return operands.give(arrayDropLast(operands));
    case Op::MatrixProduct: return operands.give(matrixProduct(operands));

    case Op::Check:
    case Op::StaticCheck: return operands[&op::AnyCheck::condition].integer() ? void() : stop(checkMessage(operands));
    case Op::CheckIndex: return checkIndex(operands);
    case Op::Load: {
      Datum& cell = operands[&op::Load::cell];
      return operands.give(step.emptiesVariable && !cell.isShared() ? std::move(cell.content()) : cell.content());
    }
    case Op::Store: return void(operands[&op::Store::cell].content() = operands.take(&op::Store::value));
    case Op::GlobalGet: return getGlobal(operands);
    case Op::GlobalSet: return void(globalOf<op::GlobalSet>(step) = operands.take(&op::GlobalSet::value));

    case Op::FunctionRef:
      return operands.give(known(
          step, [&] { return machine.program.callable(module, *step.inst->as<op::FunctionRef>().function).bound(); }));
    case Op::WitnessFunction:
      return operands.give(known(step, [&] { return machine.program.derivative(*step.inst).bound(); }));
    case Op::Closure:
      return operands.give(
          Callable::of(operands[&op::Closure::code]).bound(operands.list(&op::Closure::captures).takeAll()));
    case Op::Apply: return apply(operands);
    case Op::ParallelMap:
    case Op::LaneMap: return map(operands);
    case Op::DifferentiableFunctionExtract: {
      auto member = static_cast<size_t>(step.inst->as<op::DifferentiableFunctionExtract>().member);
      return operands.give(operands[&op::DifferentiableFunctionExtract::bundle].item(member));
    }

    case Op::Jvp: return operands.giveAll(machine.oracle.jvp(operands, site()));
    case Op::TaylorSeries: return operands.giveAll(machine.oracle.taylorSeries(operands, site()));
    case Op::Vjp: return operands.giveAll(machine.oracle.vjp(operands, site()));
    case Op::Trace: return operands.giveAll(machine.oracle.trace(operands, site()));
    case Op::TapedApply: return operands.giveAll(machine.oracle.tapedApply(operands, site()));
    case Op::TapedVjp: return operands.giveAll(machine.oracle.tapedVjp(operands, site()));
    // The oracle can take a derivative of any mode and order.
    case Op::CanDifferentiate: return operands.give(Datum::ofInteger(true));
    // The oracle makes no copy of the code for a derivative, so any run may be one. This also keeps the library from
    // timing strategies.
    case Op::IsUndifferentiated: return operands.give(Datum::ofInteger(false));
    case Op::WithoutDerivative:
      return operands.give(machine.oracle.withoutDerivative(operands[&op::WithoutDerivative::operand]));
    case Op::BeginMute: return void(++machine.thread.muteCount);
    case Op::EndMute: return void(--machine.thread.muteCount);

    case Op::TapeAllocate: return operands.give(machine.tapes.allocate(operands));
    case Op::TapeStore: return machine.tapes.store(operands);
    case Op::TapeLoad: return machine.tapes.load(operands);
    case Op::TapeOpen:
    case Op::TapeMark: return operands.give(machine.tapes.mark());
    case Op::TapeRelease: return machine.tapes.release(operands[&op::TapeRelease::mark]);
    case Op::TapeKeep: return operands.give(machine.tapes.keep(operands));
    case Op::TapeMaker: return operands.give(Datum::ofInteger(operands[&op::TapeMaker::operand].integer()));
    case Op::TapeRoot: return operands.give(operands[&op::TapeRoot::operand].item(0));

    case Op::LaneSplat: return operands.give(laneSplat(operands));
    case Op::LaneIndices: return operands.give(laneIndices(operands));
    case Op::LaneGet: return operands.give(laneGet(operands));
    case Op::LaneAny: return operands.give(laneAny(operands));
    case Op::LaneMean: return operands.give(laneMean(operands));
    case Op::LaneSum:
    case Op::LaneExtreme: return operands.give(combineLanes(operands));
    case Op::LaneExtract:
    case Op::LaneCount: return operands.give(laneRead(operands));
    case Op::LaneUpdate:
    case Op::LaneAdd: return operands.give(laneWrite(operands));
    case Op::LaneTapeAllocate: return operands.give(machine.tapes.allocateForLanes(operands));
    case Op::LaneTapeStore: return machine.tapes.storeLanes(operands);
    case Op::LaneTapeLoad: return machine.tapes.loadLanes(operands);

    case Op::Copy: return operands.give(operands.take(&op::Copy::operand));
    case Op::Destroy:
    case Op::Checkpoint: return;

    // `runNested` and `runRegion` run these.
    case Op::If:
    case Op::For:
    case Op::While:
    case Op::Yield:
    case Op::Return:
    case Op::Branch:
    case Op::CondBranch:
    case Op::Unreachable: return;

    case Op::RequirementRef:
    case Op::Derived:
    case Op::WithRule: throw Fault{"it cannot be interpreted; run 'specialize' first"};
    }
  }

  /// What `find` gives, which it is asked for only the first time that the step runs.
  template <class Find> static const Datum& known(const Step& step, Find find) {
    return step.known ? *step.known : step.known.emplace(find());
  }

  void checkIndex(const Operands& operands) {
    int64_t index = operands[&op::CheckIndex::index].integer();
    int64_t count = operands[&op::CheckIndex::count].integer();
    if (index < 0 || index >= count) runtime::talus_stop_index(machine.siteText(site()), index, count);
  }

  template <class Fields> std::optional<Datum>& globalOf(const Step& step) {
    Program& program = machine.program;
    auto number = [&] {
      return Datum::ofInteger(static_cast<int64_t>(program.globalNumber(step.inst->as<Fields>().global)));
    };
    return program.global(known(step, number).integer());
  }

  void getGlobal(const Operands& operands) {
    if (const std::optional<Datum>& global = globalOf<op::GlobalGet>(operands.step)) return operands.give(*global);
    stop(format("'{}' is read before it is set", sourceNameOfGlobal(operands.step.inst->as<op::GlobalGet>().global)));
  }

  void apply(const Operands& operands) {
    Datum function = operands.take(&op::Apply::callee);
    Type type = operands.typeOf(&op::Apply::callee);
    operands.giveAll(machine.apply(type, function, operands.list(&op::Apply::arguments).takeAll(), site()));
  }

  void map(const Operands& operands) {
    Datum function = operands.take(&op::AnyMap::callee);
    int64_t count = operands[&op::AnyMap::count].integer();
    // The first argument is the index.
    Data arguments(1);
    operands.list(&op::AnyMap::arguments).takeInto(arguments);
    Data columns(operands.step.results.size());
    for (int64_t index = 0; index < count; ++index) {
      arguments.front() = Datum::ofInteger(index);
      Data row = machine.apply(operands.typeOf(&op::AnyMap::callee), function, arguments, site());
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
  // A differentiable function's first item is its original. A closure's items are its captures.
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
  if (work && callee.foreignAddress == reinterpret_cast<void*>(runtime::talus_now))
    return {Datum::ofReal(static_cast<double>(*work))};
  Data results = callForeign(*callee.function, callee.foreignAddress, arguments);
  if (work) *work += workOfForeignCall(*callee.function, arguments, results);
  return results;
}

runtime::Site Machine::siteText(Location site) {
  if (!site) return nullptr;
  auto [entry, isNew] = siteTexts.try_emplace(site.identity());
  if (isNew) entry->second = format("{}:{}", site.file(), site.line());
  return entry->second.c_str();
}

} // namespace talus::interpret
