#include "ir/verify/BodyChecker.h"

#include "ir/verify/Structure.h"

namespace talus::verify {
namespace {

Types prefixed(Type first, Types rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

} // namespace

void BodyChecker::check() {
  Types parameters;
  for (const Parameter& parameter : function.parameters) parameters.push_back(parameter.type);
  checkRegion(function.blocks, {parameters, Op::Return, function.results});
}

void BodyChecker::checkRegion(const Region& region, const Contract& contract) {
  require(!region.empty(), "a region has no block");
  for (const Block* block : region) {
    require(block != nullptr && !block->insts.empty(), "a block has no instructions");
    checkTypes(block->arguments);
  }
  requireTypes(region.front()->arguments, contract.arguments, "region argument");
  Scope& scope = scopes.emplace_back();
  if (region.size() > 1) findDominance(region, scope);
  for (; scope.currentBlock < region.size(); ++scope.currentBlock)
    checkBlock(*region[scope.currentBlock], scope, contract);
  scope.isOpen = false;
}

void BodyChecker::findDominance(const Region& region, Scope& scope) {
  for (size_t i = 0; i < region.size(); ++i)
    require(scope.positions.emplace(region[i], i).second, "a block is listed twice");
  std::vector<std::vector<size_t>> successors(region.size());
  for (size_t i = 0; i < region.size(); ++i)
    for (const Successor& successor : region[i]->terminator().successors)
      if (scope.positions.contains(successor.block)) successors[i].push_back(scope.positions[successor.block]);
  scope.dominance.emplace(successors);
}

void BodyChecker::checkBlock(const Block& block, const Scope& scope, const Contract& contract) {
  define(block.arguments, nullptr, scope);
  for (const Inst* inst : block.insts) {
    current = inst;
    bool isLast = inst == block.insts.back();
    require((effectOf(inst->op) == Effect::Terminator) == isLast,
            isLast ? "it ends a block, but is no terminator" : "a terminator must end its block");
    checkUses(inst->operands, "operand");
    checkReferences(*inst);
    checkStructure(*inst);
    checkInst(*inst, declarations);
    checkSuccessors(*inst, scope);
    if (inst->op == Op::Return || inst->op == Op::Yield) {
      require(inst->op == contract.exit, "this region must end in '{}'", spelling(contract.exit));
      requireTypes(inst->operands, contract.exitOperands, "operand");
    }
    checkRegions(*inst);
    define(inst->results, inst, scope);
  }
}

void BodyChecker::checkReferences(const Inst& inst) {
  checkTypes(inst.results);
  for (Type type : inst.namedTypes()) types.check(type, function.genericCount);
  if (const Function* named = inst.namedFunction())
    require(declarations.module.findFunction(named->name) == named, "'{}' is not in the module", named->name);
}

void BodyChecker::checkSuccessors(const Inst& inst, const Scope& scope) {
  require(inst.successors.size() == traitsOf(inst.op).successors, "it must name {} blocks",
          traitsOf(inst.op).successors);
  for (const Successor& successor : inst.successors) {
    auto target = scope.positions.find(successor.block);
    require(target != scope.positions.end() && target->second != 0,
            "it must branch to a block of its own region, and not to the entry");
    checkUses(successor.arguments, "block argument");
    requireTypes(successor.arguments, typesOf(successor.block->arguments), "block argument");
  }
}

void BodyChecker::checkRegions(const Inst& inst) {
  require(inst.regions.size() == traitsOf(inst.op).regions, "it must have {} regions", traitsOf(inst.op).regions);
  for (const Region& region : inst.regions) {
    Types results = typesOf(inst.results);
    if (inst.op == Op::If) checkRegion(region, {{}, Op::Yield, results});
    if (inst.op == Op::For) checkRegion(region, {prefixed(Type::integer(), results), Op::Yield, results});
    if (inst.op == Op::While) checkRegion(region, {results, Op::Yield, prefixed(Type::boolean(), results)});
    current = &inst;
  }
}

void BodyChecker::checkUses(ValueSpan values, std::string_view noun) {
  for (size_t i = 0; i < values.size(); ++i) {
    require(values[i] != nullptr, "{} {} is null", noun, i);
    auto [value, scope, block] = definitions.lookup(values[i]);
    require(value == values[i], "{} {} is not defined earlier in this function", noun, i);
    require(scope->isOpen, "{} {} is defined in a region that has ended", noun, i);
    require(!scope->dominance || scope->dominance->dominates(block, scope->currentBlock),
            "{} {} is not defined on every path to here", noun, i);
  }
}

void BodyChecker::checkTypes(ValueSpan values) {
  for (const Value* value : values) {
    require(value != nullptr, "it defines a null value");
    types.check(value->type, function.genericCount);
  }
}

void BodyChecker::define(ValueSpan values, const Inst* def, const Scope& scope) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Value* value = values[i];
    require(value->def == def && value->index == i, "value {} that is defined here has a stale 'def' or 'index'", i);
    require(value->id < function.valueCount() && !definitions[value].value,
            "a value is defined twice, or belongs to another function");
    definitions[value] = {value, &scope, scope.currentBlock};
  }
}

} // namespace talus::verify
