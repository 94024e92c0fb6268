#include "passes/lanes/LaneAnalysis.h"

#include "ir/LibraryNames.h"
#include "ir/Scalars.h"
#include "ir/Views.h"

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
  // What varies flows around loops, through recursion and from a store to its loads, so this repeats until it settles.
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
  if (!callee || callee->isDeclaration() || (call.op != Op::Apply && call.op != Op::ParallelMap)) return nullptr;
  std::vector<bool> varies;
  for (Value* argument : Call(call).arguments) varies.push_back(caller.varying.lookup(argument));
  return &instanceOf(*callee, std::move(varies));
}

bool LaneAnalysis::takesTurns(const Inst& call, const Instance& caller) {
  Function* callee = call.op == Op::Apply ? Call(call).direct() : nullptr;
  if (!callee || !callee->isLibrary || callee->sourceName != library::applyInverse.name) return false;
  ValueSpan arguments = Call(call).arguments;
  auto varies = [&](const Value* value) { return caller.varying.lookup(value); };
  bool isVector = arguments.front()->type == Type::array(Type::f64());
  if (!isVector || !varies(arguments.front()) || std::ranges::any_of(arguments.subspan(1), varies)) return false;
  auto [known, isNew] = parting.try_emplace(callee);
  if (isNew) known->second = LaneAnalysis(excluded).analyze(*callee) == nullptr;
  return known->second;
}

void LaneAnalysis::set(bool& flag) {
  isSettled &= flag;
  flag = true;
}

void LaneAnalysis::mark(const Value* value, Instance& instance) {
  if (instance.varying[value]) return;
  set(instance.varying[value]);
  set(instance.changes);
  // Whether a type can have lanes does not depend on their number.
  constexpr unsigned anyWidth = 2;
  lanesPart |= !withLanes(value->type, anyWidth) || excluded.contains(instance.function);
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
    if (!instance.varying[entry.outputs()[i]] || instance.varyingResults[i]) continue;
    instance.varyingResults[i] = true;
    isSettled = false;
  }
}

void LaneAnalysis::visitCall(const Inst& inst, Instance& instance) {
  if (takesTurns(inst, instance)) return mark(inst.result(), instance);
  Instance* callee = calleeOf(inst, instance);
  auto map = inst.match<op::ParallelMap>();
  if (!callee || (map && instance.varying[map->count])) {
    lanesPart |= std::ranges::any_of(inst.operands, [&](Value* operand) { return instance.varying[operand]; });
    return;
  }
  visit(*callee);
  if (callee->changes) set(instance.changes);
  if (callee->hasWideRecords) set(instance.hasWideRecords);
  for (Value* result : inst.results)
    if (callee->varyingResults[result->index]) mark(result, instance);
}

void LaneAnalysis::visitTape(const Inst& inst, Instance& instance) {
  TapeAccess access(inst);
  for (size_t i = 0; i < access.record.size(); ++i) {
    if (instance.varying[access.record[i]] && fields.insert({access.layout, i}).second) isSettled = false;
    if (!fieldVaries(access.layout, i)) continue;
    set(instance.changes);
    set(instance.hasWideRecords);
    if (inst.op == Op::TapeLoad) mark(access.record[i], instance);
  }
}

void LaneAnalysis::visitIf(const Inst& inst, Instance& instance) {
  Choice choice(inst);
  lanesPart |= instance.varying[choice.condition];
  for (const Block* arm : choice.arms) {
    for (const Inst* inner : arm->insts) visit(*inner, instance);
    flow(arm->outputs(), inst.results, instance);
  }
}

void LaneAnalysis::visitLoop(const Inst& inst, Instance& instance) {
  Loop loop(inst);
  flow(loop.initial, loop.carried, instance);
  for (const Inst* inner : loop.body.insts) visit(*inner, instance);
  flow(loop.next, loop.carried, instance);
  flow(loop.carried, inst.results, instance);
  auto varies = [&](Value* value) { return instance.varying[value]; };
  lanesPart |= loop.isCounted ? varies(loop.begin) || varies(loop.end) : varies(loop.again);
}

/// Only the floating-point parts of an array have lanes. Its other parts, its counts and subscripts must not vary.
void LaneAnalysis::visitMove(const Inst& inst, Instance& instance) {
  lanesPart |= std::ranges::any_of(
      inst.operands, [&](Value* operand) { return instance.varying[operand] && !operand->type.holdsFloats(); });
  for (Value* result : inst.results)
    if (result->type.holdsFloats()) mark(result, instance);
}

void LaneAnalysis::visit(const Inst& inst, Instance& instance) {
  auto varies = [&](Value* value) { return instance.varying[value]; };
  bool anyVaries = std::ranges::any_of(inst.operands, varies);
  switch (inst.op) {
  case Op::Apply:
  case Op::ParallelMap:
  case Op::LaneMap: return visitCall(inst, instance);
  case Op::TapeStore:
  case Op::TapeLoad: return visitTape(inst, instance);
  // Code without lanes may be the one that reads a kept tape, or that made it.
  case Op::TapeKeep:
  case Op::TapeRoot: lanesPart |= instance.hasWideRecords; return;
  case Op::If: return visitIf(inst, instance);
  case Op::For:
  case Op::While: return visitLoop(inst, instance);
  case SCALAR_OPS:
    if (anyVaries) mark(inst.result(), instance);
    return;
  case Op::Select:
    // Each lane can choose its own number, but not its own array.
    lanesPart |= varies(inst.as<op::Select>().condition) && !isScalar(inst.result()->type);
    if (anyVaries) mark(inst.result(), instance);
    return;
  case Op::MatrixProduct:
    lanesPart |= varies(inst.as<op::MatrixProduct>().left) && varies(inst.as<op::MatrixProduct>().right);
    [[fallthrough]];
  case MOVING_OPS:
    if (anyVaries) visitMove(inst, instance);
    return;
  // Their results are the same in each lane.
  case Op::ArrayCount:
  case Op::LaneAny:
  case Op::LaneMean:
  // The instruction or function around them passes their operands on.
  case Op::Yield:
  case Op::Return: return;
  // These have no form on lanes.
  case Op::Constant:
  case Op::Default:
  case Op::ArrayAllocate:
  case CHECK_OPS:
  case Op::GlobalGet:
  case Op::GlobalSet:
  case Op::FunctionRef:
  case Op::Closure:
  case Op::IsConstant:
  case Op::Jvp:
  case Op::TaylorSeries:
  case Op::Trace:
  case Op::Vjp:
  case Op::TapedApply:
  case Op::TapedVjp:
  case Op::CanDifferentiate:
  case Op::IsUndifferentiated:
  case Op::WithoutDerivative:
  case Op::WithRule:
  case Op::WitnessFunction:
  case Op::MakeDifferentiable:
  case Op::DifferentiableFunction:
  case Op::DifferentiableFunctionExtract:
  case Op::Checkpoint:
  case Op::BeginMute:
  case Op::EndMute:
  case Op::TapeAllocate:
  case Op::TapeMark:
  case Op::TapeRelease:
  case Op::TapeOpen:
  case Op::TapeMaker:
  case Op::LaneSplat:
  case Op::LaneIndices:
  case Op::LaneGet:
  case Op::LaneSum:
  case Op::LaneExtreme:
  case LANE_STORAGE_OPS:
  case Op::Copy:
  case Op::Destroy:
  case RAW_OPS: lanesPart |= anyVaries; return;
  }
}

} // namespace talus::lanes
