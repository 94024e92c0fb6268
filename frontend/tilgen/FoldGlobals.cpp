// Puts constant globals in place of their reads, so that later passes see sizes, strategies and code.
#include "frontend/tilgen/Steps.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace talus::tilgen {
namespace {

/// The most instructions that are repeated for one read.
constexpr int sizeLimit = 24;

bool isCheapAndPure(const Inst& inst) {
  constexpr Op ops[] = {Op::Constant, Op::Default,   Op::Add,         Op::Subtract, Op::Multiply, Op::Negate,
                        Op::Convert,  Op::ShiftLeft, Op::FunctionRef, Op::Closure,  Op::Aggregate};
  return std::ranges::find(ops, inst.op) != std::end(ops) || (inst.op == Op::Divide && inst.result()->type.isFloat());
}

class GlobalFolder {
public:
  explicit GlobalFolder(Module& module) : module(module) {}

  void run() {
    findConstants();
    if (constants.empty()) return;
    for (Function* function : module.functions()) rewrite(*function, function->blocks);
  }

private:
  /// The checker has proved that no global is read before it is set.
  void findConstants() {
    std::unordered_set<std::string_view> set;
    walk(*module.findFunction(module.initializerName()), [&](const Inst& inst) {
      if (inst.op != Op::GlobalSet) return;
      std::string_view name = inst.attributes.text;
      int budget = sizeLimit;
      if (set.insert(name).second && isConstant(inst.operands[0], budget))
        constants[name] = inst.operands[0]->def;
      else
        constants.erase(name);
    });
  }

  /// The instruction that makes a value, seen through reads of constant globals.
  const Inst* sourceOf(const Inst* inst) const {
    while (inst && inst->op == Op::GlobalGet && constants.contains(inst->attributes.text))
      inst = constants.at(inst->attributes.text);
    return inst;
  }

  bool isConstant(const Value* value, int& budget) const {
    const Inst* source = sourceOf(value->def);
    return source && --budget >= 0 && isCheapAndPure(*source) &&
           std::ranges::all_of(source->operands, [&](const Value* operand) { return isConstant(operand, budget); });
  }

  Values copyOperands(Builder& builder, const Inst& inst) const {
    Values copies;
    for (const Value* operand : inst.operands) {
      const Inst& source = *sourceOf(operand->def);
      copies.push_back(builder.value(source.op, copyOperands(builder, source), operand->type, source.attributes));
    }
    return copies;
  }

  void rewrite(Function& function, const Region& region) {
    for (Block* block : region) {
      for (Inst* inst : std::exchange(block->insts, {})) {
        if (const Inst* source = sourceOf(inst); source != inst) {
          Builder builder(function, *block, inst->location);
          inst->operands = copyOperands(builder, *source);
          inst->op = source->op;
          inst->attributes = source->attributes;
        }
        for (const Region& inner : inst->regions) rewrite(function, inner);
        block->insts.push_back(inst);
      }
    }
  }

  Module& module;
  std::unordered_map<std::string_view, const Inst*> constants;
};

} // namespace

void foldGlobals(Module& module) { GlobalFolder(module).run(); }

} // namespace talus::tilgen
