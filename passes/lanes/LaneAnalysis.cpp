#include "passes/lanes/LaneAnalysis.h"

#include "ir/Scalars.h"
#include "ir/Views.h"
#include "passes/analysis/Moves.h"

#include <algorithm>

namespace talus::lanes {
namespace {

Type partWithLanes(Type type, unsigned width, std::vector<Type> enclosing) {
  if (type.isFloat()) return Type::lanes(type, width);
  if (!type.holdsFloats()) return type;
  if (type.is(TypeKind::Lanes) || std::ranges::find(enclosing, type) != enclosing.end()) return {};
  enclosing.push_back(type);
  std::vector<Type> parts = type.isArray() ? std::vector{type.element()} : type.fields();
  for (Type& part : parts) {
    part = partWithLanes(part, width, enclosing);
    if (!part) return {};
  }
  return type.isArray() ? Type::array(parts[0]) : Type::tuple(parts);
}

} // namespace

Type withLanes(Type type, unsigned width) {
  if (isScalar(type)) return Type::lanes(type, width);
  return type.holdsFloats() ? partWithLanes(type, width, {}) : Type();
}

Instance* LaneAnalysis::analyze(Function& body) {
  std::vector<bool> first(body.parameters.size());
  first[0] = true;
  Instance& root = instanceOf(body, first);
  while (!isSettled && !lanesPart) {
    ++round;
    isSettled = true;
    visit(root);
  }
  return lanesPart ? nullptr : &root;
}

Instance& LaneAnalysis::instanceOf(Function& function, std::vector<bool> varyingParameters) {
  Instance fresh{&function, varyingParameters, std::vector<bool>(function.results.size())};
  return instances.try_emplace({&function, std::move(varyingParameters)}, std::move(fresh)).first->second;
}

Instance* LaneAnalysis::calleeOf(const Inst& call, const Instance& caller) {
  Function* callee = Call(call).direct();
  if (!callee || callee->isDeclaration() || call.op == Op::LaneMap) return nullptr;
  std::vector<bool> varies;
  for (Value* argument : Call(call).arguments) varies.push_back(caller.varying.lookup(argument));
  return &instanceOf(*callee, std::move(varies));
}

void LaneAnalysis::set(bool& flag) {
  isSettled &= flag;
  flag = true;
}

void LaneAnalysis::mark(const Value* value, Instance& instance) {
  if (instance.varying[value]) return;
  set(instance.varying[value]);
  set(instance.changes);
  lanesPart |= !withLanes(value->type, 2) || excluded.contains(instance.function);
}

void LaneAnalysis::flow(ValueSpan from, ValueSpan to, Instance& instance) {
  for (size_t i = 0; i < to.size(); ++i)
    if (instance.varying[from[i]]) mark(to[i], instance);
}

void LaneAnalysis::visit(Instance& instance) {
  if (instance.visitedInRound == round) return;
  instance.visitedInRound = round;
  const Block& entry = instance.function->entry();
  for (Value* argument : entry.arguments)
    if (instance.varyingParameters[argument->index]) mark(argument, instance);
  for (const Inst* inst : entry.insts) visit(*inst, instance);
  for (size_t i = 0; i < instance.varyingResults.size(); ++i) {
    if (!instance.varying[entry.terminator().operands[i]] || instance.varyingResults[i]) continue;
    instance.varyingResults[i] = true;
    isSettled = false;
  }
}

void LaneAnalysis::visitCall(const Inst& inst, Instance& instance) {
  Instance* callee = calleeOf(inst, instance);
  if (!callee || (inst.op == Op::ParallelMap && callee->varyingParameters[0])) {
    lanesPart |= std::ranges::any_of(inst.operands, [&](Value* operand) { return instance.varying[operand]; });
    return;
  }
  visit(*callee);
  if (callee->changes) set(instance.changes);
  for (Value* result : inst.results)
    if (callee->varyingResults[result->index]) mark(result, instance);
}

void LaneAnalysis::visitTape(const Inst& inst, Instance& instance) {
  TapeAccess access(inst);
  for (size_t i = 0; i < access.record.size(); ++i) {
    if (instance.varying[access.record[i]] && fields.insert({inst.attributes.integer, i}).second) isSettled = false;
    if (!fieldVaries(inst, i)) continue;
    set(instance.changes);
    if (inst.op == Op::TapeLoad) mark(access.record[i], instance);
  }
}

void LaneAnalysis::visit(const Inst& inst, Instance& instance) {
  auto varies = [&](Value* value) { return instance.varying[value]; };
  if (isCall(inst.op)) return visitCall(inst, instance);
  if (inst.op == Op::TapeStore || inst.op == Op::TapeLoad) return visitTape(inst, instance);
  if (inst.op == Op::If) {
    lanesPart |= varies(inst.operands[0]);
    for (size_t arm : {0, 1}) {
      for (const Inst* inner : inst.body(arm).insts) visit(*inner, instance);
      flow(inst.body(arm).terminator().operands, inst.results, instance);
    }
    return;
  }
  if (inst.op == Op::For || inst.op == Op::While) {
    Loop loop(inst);
    flow(loop.initial, loop.carried, instance);
    for (const Inst* inner : loop.body.insts) visit(*inner, instance);
    flow(loop.next, loop.carried, instance);
    flow(loop.carried, inst.results, instance);
    lanesPart |= loop.isCounted ? varies(loop.begin) || varies(loop.end) : varies(loop.again);
    return;
  }
  if (effectOf(inst.op) == Effect::Terminator || std::ranges::none_of(inst.operands, varies)) return;
  if (inst.op == Op::MatrixProduct) lanesPart |= varies(MatrixProduct(inst).left) && varies(MatrixProduct(inst).right);
  if (inst.op == Op::MatrixProduct || movesElements(inst.op)) {
    // Only the floating-point parts of an array have lanes.
    lanesPart |= std::ranges::any_of(inst.operands,
                                     [&](Value* operand) { return varies(operand) && !operand->type.holdsFloats(); });
    for (Value* result : inst.results)
      if (result->type.holdsFloats()) mark(result, instance);
    return;
  }
  switch (inst.op) {
  case Op::ArrayCount:
  case Op::LaneAny:
  case Op::LaneMean: return;
  case Op::Select: lanesPart |= varies(inst.operands[0]) && !isScalar(inst.result()->type); break;
  default: lanesPart |= inst.results.size() != 1 || !isScalar(inst.result()->type); break;
  }
  for (Value* result : inst.results) mark(result, instance);
}

} // namespace talus::lanes
