#include "backend/interpreter/Code.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace talus::interpret {
namespace {

bool ownsMemory(const Value* value) { return !value->type.isTrivial(); }

/// With this, `a[i] = v` takes constant time before `structure` too.
void markEmptyingLoads(StepBlock& block) {
  std::unordered_set<Register> aboutToBeSet;
  for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
    if (step->op == Op::Store) aboutToBeSet.insert(step->operands[0].source);
    if (step->op == Op::Load) step->emptiesVariable = aboutToBeSet.erase(step->operands[0].source) != 0;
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
