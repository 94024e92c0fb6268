// A `scale` differs from a product only where that is NaN, and a NaN spreads to all that is computed from it. So a run
// of arithmetic can multiply plainly, and test only the values that leave it:
//
//   %a = scale %t, %x             %c = add (multiply %t, %x), (multiply %u, %y)
//   %b = scale %u, %y      =>     %checked = if %c != %c { the three instructions as they were } else { yield %c }
//   %c = add %a, %b
//
// The test is a branch that the processor predicts, so the next iteration of a loop does not wait for it.
#include "ir/Cloner.h"
#include "ir/Scalars.h"
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Costs.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <map>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace talus {
namespace {

/// In instructions. Over a longer run, the slopes that the guarded code may need would not stay in registers.
constexpr size_t longestRun = 256;

/// Whether a NaN in any floating-point operand makes its result NaN, unless it does not use that operand.
bool spreadsNan(const Inst& inst) {
  if (inst.results.size() != 1 || !scalarOf(inst.result()->type).isFloat()) return false;
  return inst.op == Op::Add || inst.op == Op::Subtract || inst.op == Op::Multiply || inst.op == Op::Divide ||
         inst.op == Op::Negate || inst.op == Op::Scale || inst.op == Op::Select || inst.op == Op::Convert ||
         inst.op == Op::LaneSplat || inst.op == Op::LaneMean;
}

/// Whether it may wait until after the test, behind code that came after it.
bool canWait(const Inst& inst) {
  Effect effect = effectOf(inst.op);
  return effect == Effect::None || effect == Effect::Guarded || inst.op == Op::TapeStore ||
         inst.op == Op::LaneTapeStore;
}

class GuardLifter {
public:
  explicit GuardLifter(Function& function) : function(function), uses(countUses(function)) {}

  /// Only code in loops runs often enough to pay for its second copy.
  bool visit(Block& block, const Inst* loop) {
    for (const Inst* inst : block.insts) {
      // A branch would keep LLVM from vectorizing a loop, and a short one is no work to speak of.
      if (isLoop(*inst) && suitsLlvm(*inst)) continue;
      if (isLoop(*inst) && inst->has(Final) && widestLanesIn(*inst) == 0) continue;
      for (const Region& region : inst->regions) visit(*region.front(), isLoop(*inst) ? inst : loop);
    }
    if (loop) rewrite(block);
    return changed;
  }

private:
  static bool usesAny(const Inst& inst, const std::unordered_set<const Value*>& values) {
    return std::ranges::any_of(inst.operands, [&](const Value* operand) { return values.contains(operand); });
  }

  void rewrite(Block& block) {
    Builder builder(function, block);
    for (Inst* inst : std::exchange(block.insts, {})) {
      bool changesArray =
          std::ranges::any_of(inst->results, [](const Value* result) { return !result->type.isTrivial(); });
      bool isHeldUp = usesAny(*inst, late) || (!waiting.empty() && changesArray);
      bool isSuspect = usesAny(*inst, suspects);
      bool mustFollow = isHeldUp || (isSuspect && !spreadsNan(*inst));
      bool endsRun = !inst->regions.empty() || isCall(inst->op) || inst->op == Op::Yield || inst->op == Op::TapeRelease;
      if (endsRun || run.size() == longestRun || (mustFollow && (inst->op == Op::Scale || !canWait(*inst))) ||
          (!waiting.empty() && (inst->op == Op::TapeLoad || inst->op == Op::LaneTapeLoad))) {
        finishRun(builder);
        mustFollow = isSuspect = false;
      }
      if (mustFollow) {
        waiting.push_back(inst);
        late.insert(inst->results.begin(), inst->results.end());
      } else if (isSuspect || inst->op == Op::Scale) {
        run.push_back(inst);
        suspects.insert(inst->result());
      } else {
        builder.insert(*inst);
      }
    }
  }

  void finishRun(Builder& builder) {
    std::unordered_map<const Value*, unsigned> usesInRun;
    for (const Inst* inst : run)
      for (const Value* operand : inst->operands) ++usesInRun[operand];
    Values leaving;
    size_t guards = 0;
    for (const Inst* inst : run) {
      if (inst->op == Op::Scale) ++guards;
      if (usesInRun[inst->result()] != uses.lookup(inst->result())) leaving.push_back(inst->result());
    }
    // A guard takes up to two instructions, and the test one for every two values, and a branch.
    if (4 * guards > lastAmong(leaving).size() + 4)
      writeBothWays(builder, leaving);
    else
      builder.insert(run);
    builder.insert(waiting);
    run.clear();
    waiting.clear();
    suspects.clear();
    late.clear();
  }

  /// Leaves out each value whose NaN would show in a later one.
  Values lastAmong(const Values& leaving) const {
    std::unordered_set<const Value*> isLeaving(leaving.begin(), leaving.end());
    std::unordered_set<const Value*> showing;
    for (const Inst* inst : std::views::reverse(run))
      if (inst->op != Op::Select && (isLeaving.contains(inst->result()) || showing.contains(inst->result())))
        showing.insert(inst->operands.begin(), inst->operands.end());
    Values last = leaving;
    std::erase_if(last, [&](const Value* value) { return showing.contains(value); });
    return last;
  }

  void writeBothWays(Builder& builder, const Values& leaving) {
    builder.location = run.back()->location;
    builder.flags = run.back()->flags & modeFlags;
    auto copyRun = [&](Builder& inner) {
      for (const Inst* inst : run) cloner.clone(inner, *inst);
      return cloner.mapped(leaving);
    };
    Values plain = copyRun(builder);
    Values tested = cloner.mapped(lastAmong(leaving));
    for (const Inst* inst : run) {
      Inst& copy = *cloner.mapped(inst->result())->def;
      if (auto scale = copy.match<op::Scale>())
        copy.become({op::Multiply{scale->tangent, scale->slope}, static_cast<Flags>(copy.flags & Reassociate)});
    }
    // The guarded code may be fused in another way, so only the NaNs are replaced: a lane's bits must not depend on
    // its neighbours.
    auto mend = [&](Builder& inner) {
      Values mended = copyRun(inner);
      for (size_t i = 0; i < mended.size(); ++i)
        mended[i] = inner.select(inner.compare(Op::NotEqual, plain[i], plain[i]), mended[i], plain[i]);
      return mended;
    };
    Inst& choice = *builder.ifThenElse(holdsNan(builder, tested), mend, [&](Builder&) { return plain; }).front()->def;
    choice.setFlag(Rare);
    setResults(choice, leaving);
    cloner.map(leaving, leaving);
    changed = true;
  }

  static Value* holdsNan(Builder& builder, const Values& values) {
    // One test serves all the vectors of one width.
    std::map<unsigned, Value*> byWidth;
    for (Value* value : values) {
      Value* isNan = builder.compare(Op::NotEqual, value, value);
      Value*& any = byWidth[laneCountOf(value->type)];
      any = any ? builder.binary(Op::Or, any, isNan) : isNan;
    }
    Value* found = builder.boolean(false);
    for (auto [width, any] : byWidth)
      found = builder.binary(Op::Or, found,
                             any->type.is(TypeKind::Lanes) ? builder.value(op::LaneAny{{any}}, Type::boolean()) : any);
    return found;
  }

  Function& function;
  ValueTable<unsigned> uses;
  Cloner cloner;
  /// The `scale`s since the last test, with the arithmetic on their results; and those results.
  std::vector<Inst*> run;
  std::unordered_set<const Value*> suspects;
  /// The instructions that must follow the next test, and their results.
  std::vector<Inst*> waiting;
  std::unordered_set<const Value*> late;
  bool changed = false;
};

} // namespace

bool liftGuards(Function& function, EffectAnalysis& effects) {
  bool trapsNans = false;
  walk(function, [&](const Inst& inst) { trapsNans |= effects.mayTrapNan(inst); });
  return !trapsNans && GuardLifter(function).visit(function.entry(), nullptr);
}

} // namespace talus
