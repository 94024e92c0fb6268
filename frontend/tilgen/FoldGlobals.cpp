// Puts constant globals in place of their reads, so that later passes see sizes, strategies and code.
//
//   %n = global_get "Main.n"   =>   %n = constant 8
//
// Only if the module's initializer sets the global once, to a short expression of constants and functions.
#include "frontend/tilgen/Steps.h"
#include "ir/edit/Rewriter.h"

#include <algorithm>
#include <unordered_set>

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
    for (Function* function : module.functions()) replaceReads(*function);
  }

private:
  /// The checker has proved that no global is read before it is set.
  void findConstants() {
    std::unordered_set<std::string_view> set;
    walk(*module.findFunction(module.initializerName()), [&](const Inst& inst) {
      if (inst.op != Op::GlobalSet) return;
      auto [name, value] = inst.as<op::GlobalSet>();
      int budget = sizeLimit;
      if (set.insert(name).second && isConstant(value, budget))
        constants[name] = value->def;
      else
        constants.erase(name);
    });
  }

  /// The instruction that makes a value, seen through reads of constant globals.
  const Inst* sourceOf(const Inst* inst) const {
    while (inst && inst->op == Op::GlobalGet) {
      auto found = constants.find(inst->as<op::GlobalGet>().global);
      if (found == constants.end()) break;
      inst = found->second;
    }
    return inst;
  }

  bool isConstant(const Value* value, int& budget) const {
    const Inst* source = sourceOf(value->def);
    return source && --budget >= 0 && isCheapAndPure(*source) &&
           std::ranges::all_of(source->operands, [&](const Value* operand) { return isConstant(operand, budget); });
  }

  /// Emits copies of all that `source` is computed from, and gives its operation on those.
  Operation repeat(Builder& builder, const Inst& source) const {
    Values copies;
    for (const Value* operand : source.operands)
      copies.push_back(builder.value(repeat(builder, *sourceOf(operand->def)), operand->type));
    return source.withOperands(std::move(copies));
  }

  void replaceReads(Function& function) const {
    Rewriter(function).run([&](Builder& before, Inst& inst) {
      if (const Inst* source = sourceOf(&inst); source != &inst) inst.become(repeat(before, *source));
      return true;
    });
  }

  Module& module;
  std::unordered_map<std::string_view, const Inst*> constants;
};

} // namespace

void foldGlobals(Module& module) { GlobalFolder(module).run(); }

} // namespace talus::tilgen
