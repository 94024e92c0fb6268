#include "backend/interpreter/Code.h"

#include "ir/Views.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace talus::interpret {
namespace {

bool ownsMemory(const Value* value) { return !value->type.isTrivial(); }

/// Finds the loads that may move the value out of their variable. Before `structure`, `a[i] = v` is a load, an update
/// and a store, and the update would otherwise copy the array.
void markEmptyingLoads(StepBlock& block) {
  std::unordered_set<const Value*> aboutToBeSet;
  for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
    if (auto store = step->inst->match<op::Store>()) aboutToBeSet.insert(store->cell);
    if (auto load = step->inst->match<op::Load>()) step->emptiesVariable = aboutToBeSet.erase(load->cell) != 0;
    if (auto closure = step->inst->match<op::Closure>())
      for (const Value* capture : closure->captures) aboutToBeSet.erase(capture);
    if (!step->regions.empty() && !aboutToBeSet.empty()) aboutToBeSet = {};
  }
}

class Translator {
public:
  explicit Translator(Code& code) : code(code) {}

  StepRegion translate(const Region& region) {
    for (size_t i = 0; i < region.size(); ++i) positions[region[i]] = i;
    StepRegion blocks;
    for (const Block* block : region) {
      StepBlock& translated = blocks.emplace_back(StepBlock{.arguments = define(block->arguments)});
      translated.steps.reserve(block->insts.size());
      for (const Inst* inst : block->insts) translated.steps.push_back(translate(*inst));
      markEmptyingLoads(translated);
    }
    return blocks;
  }

private:
  Registers define(ValueSpan values) {
    Registers defined;
    for (const Value* value : values) {
      defined.push_back(registers[value] = code.values.size());
      code.values.push_back(value);
    }
    return defined;
  }

  Step translate(const Inst& inst) {
    Step step{.inst = &inst, .op = inst.op};
    if (!inst.operands.empty()) {
      Type type = inst.operands.back()->type;
      step.lanes = type.is(TypeKind::Lanes) ? type.number() : 0;
      step.scalar = step.lanes ? type.element().kind() : type.kind();
    }
    if (auto math = inst.match<op::Math>()) step.function = math->function;
    if (auto extreme = inst.match<op::LaneExtreme>()) step.function = extreme->function;
    if (isAccess(inst)) step.path = Access(inst).path;
    if (auto read = inst.match<op::AnyLaneRead>()) step.path = read->path;
    if (auto write = inst.match<op::AnyLaneWrite>()) step.path = write->path;
    std::span<const OperandInfo> fields = infoOf(inst.op).operands;
    for (size_t i = 0; i < fields.size(); ++i)
      step.fieldStarts[i + 1] = step.fieldStarts[i] + inst.countOf(fields[i].length);
    step.involvesMemory =
        std::ranges::any_of(inst.operands, ownsMemory) || std::ranges::any_of(inst.results, ownsMemory);
    for (const Value* operand : inst.operands) step.operands.push_back({registers[operand]});
    for (const Region& region : inst.regions) step.regions.push_back(translate(region));
    for (const Successor& successor : inst.successors) {
      Jump& jump = step.jumps.emplace_back(Jump{.block = positions.at(successor.block)});
      for (const Value* argument : successor.arguments) jump.arguments.push_back(registers[argument]);
    }
    step.results = define(inst.results);
    return step;
  }

  Code& code;
  ValueTable<Register> registers;
  std::unordered_map<const Block*, size_t> positions;
};

} // namespace

Code::Code(const Function& function) : function(function) {
  body = Translator(*this).translate(function.blocks);
  markLastUses(*this);
}

} // namespace talus::interpret
