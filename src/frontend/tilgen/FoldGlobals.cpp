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
  explicit GlobalFolder(Module& module) : module(module) {
    for (const Conformance& conformance : module.conformances)
      witnessesOfType[conformance.type].push_back(conformance.function);
  }

  void run() {
    findConstants();
    if (constants.empty()) return;
    for (Function* function : module.functions()) rewrite(*function, function->blocks);
  }

private:
  /// Follows the top-level code in order. A global that the code before it might read is left to stop the program.
  void findConstants() {
    std::unordered_set<std::string_view> set;
    walk(*module.findFunction(module.initializerName()), [&](const Inst& inst) {
      noteUses(inst);
      while (!pending.empty()) {
        const Function& function = *pending.back();
        pending.pop_back();
        for (const Rule& rule : function.rules) reach(rule.thunk);
        walk(function, [&](const Inst& inner) { noteUses(inner); });
      }
      if (inst.op != Op::GlobalSet) return;
      std::string_view name = inst.attributes.text;
      int budget = sizeLimit;
      if (set.insert(name).second && !read.contains(name) && isConstant(inst.operands[0], budget))
        constants[name] = inst.operands[0]->def;
      else
        constants.erase(name);
    });
  }

  void reach(const Function* function) {
    if (reached.insert(function).second) pending.push_back(function);
  }

  void noteUses(const Inst& inst) {
    if (inst.op == Op::GlobalGet) read.insert(inst.attributes.text);
    if (inst.op == Op::FunctionRef) reach(inst.attributes.function);
    if (inst.op != Op::Aggregate || !inst.result()->type.is(TypeKind::Nominal)) return;
    if (auto witnesses = witnessesOfType.extract(inst.result()->type.name()))
      for (const Function* witness : witnesses.mapped()) reach(witness);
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
  std::unordered_map<std::string_view, std::vector<const Function*>> witnessesOfType;
  std::unordered_set<const Function*> reached;
  std::vector<const Function*> pending;
  std::unordered_set<std::string_view> read;
  std::unordered_map<std::string_view, const Inst*> constants;
};

} // namespace

void foldGlobals(Module& module) { GlobalFolder(module).run(); }

} // namespace talus::tilgen
