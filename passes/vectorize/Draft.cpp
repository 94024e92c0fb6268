#include "passes/vectorize/Draft.h"

#include "ir/Cloner.h"
#include "ir/edit/Results.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/Simplifier.h"
#include "passes/opt/SmallProducts.h"
#include "passes/vectorize/Preparation.h"

namespace talus::vectorize {
namespace {

/// In instructions.
constexpr size_t mostInlined = 3000;
/// In multiplications.
constexpr int64_t largestExpandedProduct = 1024;

/// Makes the instruction's free values parameters of the function, but for those that need no operand to be made again.
/// Gives the values that became parameters.
Values mapInputs(Builder& builder, Cloner& cloner, const Inst& inst) {
  Values inputs;
  for (Value* value : freeValues(inst)) {
    if (value->def && value->def->operands.empty() && effectOf(value->def->op) == Effect::None) {
      cloner.clone(builder, *value->def);
      continue;
    }
    inputs.push_back(value);
    builder.function->parameters.push_back({value->type});
    cloner.map(value, builder.function->addArgument(*builder.block, value->type));
  }
  return inputs;
}

/// The instructions from the block down to `wanted`, each with the number of its region that leads on.
bool findWay(Block& block, const Inst* wanted, std::vector<std::pair<Inst*, size_t>>& way) {
  for (Inst* inst : block.insts) {
    if (inst == wanted) return true;
    for (size_t arm = 0; inst->op == Op::If && arm < 2; ++arm) {
      way.emplace_back(inst, arm);
      if (findWay(inst->body(arm), wanted, way)) return true;
      way.pop_back();
    }
  }
  return false;
}

void refuseEffects(const Inst& loop, EffectAnalysis& effects) {
  walk(loop, [&](const Inst& inst) {
    if (isTapeWrite(inst) || !effects.ofItself(inst).writes) return;
    const Function* callee = isCall(inst.op) ? Call(inst).direct() : nullptr;
    bool isHidden =
        isCall(inst.op) && (!callee || (callee->isDeclaration() && callee->convention == Convention::Talus));
    if (callee && !callee->isDeclaration() && effects.isRecursive(*callee))
      throw Refusal{"it calls a recursive function" + onLineOf(inst)};
    throw Refusal{(isHidden ? "it calls a function value or another module" : "it has an effect") + onLineOf(inst)};
  });
}

/// Leaves out the stores to records from before the loop, which no check can need.
class CheckCloner : public Cloner {
public:
  explicit CheckCloner(const Inst& loop) { interior.enter(loop); }

  void clone(Builder& builder, const Inst& inst) override {
    if (inst.op != Op::TapeStore || !interior.isInvariant(TapeAccess(inst).tape)) Cloner::clone(builder, inst);
  }

private:
  LoopInterior interior;
};

} // namespace

Draft::Draft(const Function& home, const Inst& original, EffectAnalysis& effects)
    : function({.name = home.name, .location = home.location, .results = typesOf(original.results)}) {
  Builder builder(function, function.createEntry());
  Cloner cloner;
  inputs = mapInputs(builder, cloner, original);
  cloner.clone(builder, original);
  loop = builder.block->insts.back();
  loop->setFlag(Repeated, false);
  builder.returnValues(loop->results);

  size_t inlined = 0;
  auto shouldInline = [&](Function& callee, unsigned) {
    if (!isStructured(callee) || callee.neverInline || effects.isRecursive(callee)) return false;
    return (inlined += sizeOf(callee.entry())) <= mostInlined;
  };
  bool calls = false;
  walk(*loop, [&](const Inst& inst) { calls |= inst.op == Op::Apply; });
  if (calls) simplifyAndInline(function, effects, shouldInline);
  refuseEffects(*loop, effects);
  bool changed = expandProducts(function, largestExpandedProduct);
  if (calls || changed) {
    changed |= hoistInvariants(function, effects);
    changed |= promoteSums(function, effects);
  }
  if (hoistChecks(function, effects)) {
    hoistInvariants(function, effects);
    changed = true;
  }
  if (changed) simplifyFunction(function, effects);
  std::vector<std::pair<Inst*, size_t>> way;
  if (!findWay(function.entry(), loop, way)) throw Refusal{};
  shareCounts(*loop);
  stageRows(function, *loop);
  if (separateAdditions(function)) removeDeadCode(function, effects);
  spreadAdditions(function, *loop);
  sinkUpdates(function, loop->body());
}

void Draft::replaceLoop(const Block& code, const Groups& groups) {
  std::vector<std::pair<Inst*, size_t>> way;
  findWay(function.entry(), loop, way);
  std::vector<Inst*>& insts = (way.empty() ? function.entry() : way.back().first->body(way.back().second)).insts;
  insts.insert(insts.erase(std::ranges::find(insts, loop)), code.insts.begin(), code.insts.end());
  for (Value* result : loop->results) replaceUses(function.entry(), result, groups.results[result->index]);
  Value* done = groups.done;
  for (auto step = way.rbegin(); step != way.rend(); ++step)
    done = carryOut(function, *step->first, step->second, done);
  function.entry().outputs().push_back(done);
}

void Draft::insertBefore(Builder& builder, Inst& original) const {
  Values outputs = Cloner().cloneBody(builder, function.entry(), inputs);
  Value* done = outputs.back();
  outputs.pop_back();
  auto bounds = original.as<op::For>();
  Value* begin = original.has(Reversed) ? bounds.begin.value : builder.add(bounds.begin, done);
  Value* end = original.has(Reversed) ? builder.subtract(bounds.end, done) : bounds.end.value;
  original.become({op::For{begin, end, outputs}, original.flags});
  original.setFlag(Final);
}

FaultSearch makeFaultSearch(Module& module, const Function& home, const Inst& loop, EffectAnalysis& effects) {
  // With one check that each pass reaches once, the first lane to fail it has the first fault.
  size_t checks = 0;
  walk(loop.body(), [&](const Inst& inst) {
    if (effects.ofItself(inst).stops) ++checks;
    if (isLoop(inst) && effects.mayStop(inst)) ++checks;
  });
  if (checks < 2) return {};

  Function& search = *module.createFunction(
      {.name = home.name + ".$checks", .home = module.name, .location = home.location, .neverInline = true});
  Builder builder(search, search.createEntry());
  CheckCloner cloner(loop);
  // Its bounds and initial values come first, and stand for those of one group.
  auto addParameter = [&](Type type) {
    search.parameters.push_back({type});
    return search.addArgument(search.entry(), type);
  };
  Values own;
  for (const Value* operand : loop.operands) own.push_back(addParameter(operand->type));
  Values inputs = mapInputs(builder, cloner, loop);
  cloner.clone(builder, loop);
  builder.block->insts.back()->operands = own;
  builder.block->insts.back()->setFlag(Final);
  builder.returnValues({});
  simplifyFunction(search, effects);

  ValueTable<unsigned> uses = countUses(search);
  std::vector<bool> isUsed;
  for (const Value* parameter : search.entry().arguments) isUsed.push_back(uses.lookup(parameter) != 0);
  for (size_t i = 0; i < own.size(); ++i)
    if (isUsed[i] && !own[i]->type.isTrivial()) return {};
  keepAmongLast(search.parameters, isUsed);
  keepDefinitions(search.entry().arguments, isUsed);
  return [&search, inputs, isUsed](Builder& cold, Value* begin, Value* end, ValueSpan carried) {
    Values arguments = joined(joined(Values{begin, end}, carried), inputs);
    keepAmongLast(arguments, isUsed);
    cold.call(search, arguments);
  };
}

} // namespace talus::vectorize
