// The figures are those of an x86-64 processor that starts two arithmetic instructions in a cycle. Only their ratios
// matter.
#include "passes/analysis/Costs.h"

#include "ir/Scalars.h"
#include "passes/analysis/Affine.h"
#include "passes/analysis/LaneForms.h"
#include "passes/analysis/LaneRuns.h"
#include "passes/opt/Loops.h"

#include <cmath>
#include <utility>

namespace talus {
namespace {

constexpr double arithmetic = 0.5;
constexpr double indexArithmetic = 0.25;
constexpr double load = 0.5;
constexpr double store = 1;
constexpr double branch = 2;
constexpr double loopStart = 4;
constexpr double allocation = 10;
constexpr double unknownCall = 60;
constexpr double arithmeticLatency = 4;
/// A division or a square root takes this for each `Double`, in lanes too.
constexpr double division = 2.5;
constexpr double scalarDivision = 4;
constexpr double integerDivision = 8;
constexpr double scalarMath = 18;
constexpr double mathLatency = 60;
/// For each register.
constexpr double vectorMath = 30;
/// For each lane that is moved between a vector and an address of its own, and more if that address is in a vector too.
constexpr double laneMove = 0.7;
constexpr double laneAddress = 0.6;
constexpr double laneShuffle = 2.5;
constexpr double laneSum = 4;
/// For each lane of a load that must wait for a store which it overlaps in part.
constexpr double stalledLoad = 3;
/// The work that the processor can have waiting, and the share of a chain's latency that it then fails to hide.
constexpr double lookAhead = 40;
constexpr double exposedShare = 0.6;
constexpr double rareShare = 0.025;
constexpr double llvmSpeedUp = 3.5;
constexpr size_t largestLlvmBody = 14;

bool divides(const Inst& inst) {
  auto math = inst.match<op::Math>();
  return inst.op == Op::Divide || inst.op == Op::Remainder || (math && math->function == MathFunction::Sqrt);
}

double latencyOf(const Inst& inst) {
  if (isSlowMath(inst)) return mathLatency;
  if (divides(inst)) return 4 * arithmeticLatency;
  if (inst.op == Op::Extract || inst.op == Op::Convert) return arithmeticLatency;
  if (inst.op == Op::LaneExtract) return 3 * arithmeticLatency;
  return isScalarOp(inst.op) && scalarOf(inst.operands.front()->type).isFloat() ? arithmeticLatency : 1;
}

bool goesThroughLanes(const Inst& loop) {
  return std::ranges::any_of(loop.body().insts, [&](const Inst* inst) {
    auto lane = inst->match<op::LaneGet>();
    return lane && lane->index == Loop(loop).index;
  });
}

/// The additions to a vector of elements that overlaps in part the one of the pass before.
double overlappingAdditionsIn(const Inst& loop) {
  return static_cast<double>(std::ranges::count_if(loop.body().insts, [&](const Inst* inst) {
    auto addition = inst->match<op::LaneAdd>();
    const Value* subscript = addition ? ValueSpan(addition->subscripts).back() : nullptr;
    return subscript && std::abs(laneStride(subscript).value_or(0)) == 1 && stepsWith(subscript, Loop(loop).index);
  }));
}

/// `times` has when each earlier value is ready.
double longestChainIn(const Block& block, std::unordered_map<const Value*, double>& times) {
  double longest = 0;
  for (const Inst* inst : allButTerminator(block)) {
    if (inst->op == Op::If) {
      // The processor guesses the condition, and so does not wait for it.
      for (size_t arm = inst->has(Rare) || stoppingArm(*inst) == 0 ? 1 : 0; arm < 2; ++arm) {
        longest = std::max(longest, longestChainIn(inst->body(arm), times));
        for (const Value* result : inst->results)
          times[result] = std::max(times[result], times[Choice(*inst).yielded(arm, result)]);
      }
      continue;
    }
    double start = 0;
    for (const Value* operand : inst->operands) start = std::max(start, times[operand]);
    for (const Value* result : inst->results) longest = std::max(longest, times[result] = start + latencyOf(*inst));
  }
  return longest;
}

} // namespace

std::optional<int64_t> constantTrips(const Inst& loop) {
  auto bounds = loop.match<op::For>();
  auto begin = bounds ? integerConstant(bounds->begin) : std::nullopt;
  auto end = bounds ? integerConstant(bounds->end) : std::nullopt;
  int64_t trips = 0;
  if (!begin || !end || __builtin_sub_overflow(*end, *begin, &trips)) return std::nullopt;
  return std::max<int64_t>(trips, 0);
}

bool suitsLlvm(const Inst& inst) {
  if (inst.op != Op::For || inst.body().insts.size() > 4 * largestLlvmBody || widestLanesIn(inst) != 0) return false;
  Loop loop(inst);
  LoopInterior interior;
  interior.enter(inst);
  AffineValues affines(loop.index, [&](const Value* value) { return interior.isInvariant(value); });
  size_t size = 0;
  for (const Inst* part : allButTerminator(loop.body)) {
    if (part->op == Op::CheckIndex && affines.isAffine(part->as<op::CheckIndex>().index)) continue;
    if (part->results.size() == 1 && affines.isAffine(part->result())) continue;
    ++size;
    if (part->op == Op::Extract || part->op == Op::Update) {
      Access access(*part);
      bool isFixed = interior.isInvariant(access.base) && interior.areInvariant(access.subscripts);
      bool isInStep = access.path.back() == indexStep && affines.slopeOf(access.subscripts.back()) == 1 &&
                      interior.areInvariant(access.subscripts.first(access.subscripts.size() - 1));
      // A second change to one array may touch what the next iteration does.
      bool isSecond = !interior.isInvariant(access.base) && access.base->def;
      if (!(isFixed || isInStep) || isSecond) return false;
    } else if (!canSpeculate(*part) || isSlowMath(*part)) {
      return false;
    }
  }
  auto isUnordered = [](const Value* next) {
    return next->type.isArray() || (next->def && next->def->has(Reassociate));
  };
  return size <= largestLlvmBody && std::ranges::all_of(loop.next, isUnordered);
}

unsigned widestLanesIn(const Inst& inst) {
  unsigned widest = 0;
  walk(inst, [&](const Inst& inner) {
    if (!inner.results.empty() && inner.result()->type.is(TypeKind::Lanes))
      widest = std::max(widest, inner.result()->type.number());
  });
  return widest;
}

bool needsWidestRegisters(const Function& function) {
  constexpr double slowing = 1.2;
  return slowing * Costs(512).ofFunction(function) < Costs(256).ofFunction(function);
}

double Costs::registersOf(Type type) const {
  unsigned bits = scalarOf(type).is(TypeKind::Float) ? 32 : 64;
  return std::max(1.0, static_cast<double>(laneCountOf(type) * bits) / vectorBits);
}

double Costs::ofFunction(const Function& function) {
  // A call that leads back here finds this first figure.
  auto [entry, isNew] = functionCosts.try_emplace(&function, unknownCall);
  if (!isNew || function.blocks.size() != 1) return entry->second;
  double cost = loopStart + ofBlock(function.entry());
  return functionCosts[&function] = cost;
}

double Costs::ofBlock(const Block& block) {
  double cost = 0;
  std::unordered_map<const Inst*, LaneRun> runs = findLaneRuns(block);
  for (const Inst* inst : block.insts) {
    auto run = runs.find(inst);
    if (run == runs.end())
      cost += ofInst(*inst);
    else if (run->second.place == inst)
      cost += ofLaneAccess(*inst, run->second.members.size());
  }
  return cost;
}

double Costs::ofInst(const Inst& inst) {
  if (isLoop(inst)) return ofLoop(inst);
  if (isCall(inst.op)) return Call(inst).direct() ? ofFunction(*Call(inst).direct()) : unknownCall;
  if (inst.op != Op::If) return ofPlainInst(inst);
  if (stoppingArm(inst)) return arithmetic;
  Choice choice(inst);
  double first = ofBlock(*choice.arms[0]);
  double second = ofBlock(*choice.arms[1]);
  if (inst.has(Rare)) return store + std::min(1.0, rareShare * std::max(1U, groupSize)) * first + second;
  // Some lane nearly always takes an arm. And a test of a loop's bounds nearly always lets it run.
  auto comparison = choice.condition->match<op::Less>();
  bool guardsLoop = comparison && comparison->left->type.is(TypeKind::Int) && allButTerminator(*choice.arms[1]).empty();
  bool holdsGroups = groupSize == 0 && allButTerminator(*choice.arms[1]).empty() && widestLanesIn(inst) != 0;
  return choice.condition->definedBy(Op::LaneAny) || guardsLoop || holdsGroups ? store + first
                                                                               : branch + (first + second) / 2;
}

double Costs::ofLoop(const Inst& loop) {
  if (auto known = knownCosts.find(&loop); known != knownCosts.end()) return known->second;
  auto given = knownTrips.find(&loop);
  std::optional<int64_t> constant = constantTrips(loop);
  double trips = constant ? static_cast<double>(*constant) : usualTrips;
  if (!loop.has(Final) && given == knownTrips.end()) {
    if (suitsLlvm(loop)) return 2 * loopStart + trips * ofBlock(loop.body()) / llvmSpeedUp;
    return loopStart + trips * ofPass(loop, ofBlock(loop.body()));
  }
  // It is a loop over groups, or one inside that, or the scalar loop that stands in for too few iterations.
  unsigned outerSize = std::exchange(groupSize, groupSize != 0 ? groupSize : widestLanesIn(loop));
  if (outerSize == 0 && !constant) trips = groupSize == 0 ? 0 : usualTrips / groupSize;
  if (outerSize != 0 && goesThroughLanes(loop)) trips = groupSize;
  double pass = ofPass(loop, ofBlock(loop.body()));
  if (outerSize != 0 && loop.op == Op::For) pass += overlappingAdditionsIn(loop) * groupSize * stalledLoad;
  groupSize = outerSize;
  return loopStart + (given != knownTrips.end() ? given->second : trips) * pass;
}

double Costs::withoutLanes(const Inst& loop) { return 2 * loopStart + usualTrips * ofPass(loop, ofBlock(loop.body())); }

double Costs::ofPass(const Inst& loop, double work) const {
  // The longer an iteration is, the less of the next one the processor can start while it waits.
  std::unordered_map<const Value*, double> times;
  double stall = longestChainIn(loop.body(), times) * work / (work + lookAhead);
  return std::max(arithmetic + work + exposedShare * stall, waitOf(loop));
}

bool Costs::waitsMuch(const Inst& loop) {
  constexpr double leastStretch = 1.15;
  bool waits = false;
  walk(loop, [&](const Inst& inner) {
    if (!isLoop(inner) || waits || (&inner != &loop && knownTrips.contains(&inner))) return;
    unsigned outerSize = std::exchange(groupSize, widestLanesIn(loop));
    double work = ofBlock(inner.body());
    groupSize = outerSize;
    waits = ofPass(inner, work) > leastStretch * (arithmetic + work);
  });
  return waits;
}

/// The longest chain of instructions from a carried number to its own next value.
double Costs::waitOf(const Inst& inst) const {
  constexpr size_t mostChains = 8;
  Loop loop(inst);
  double wait = 0;
  size_t chains = 0;
  for (size_t i = 0; i < loop.carried.size() && chains < mostChains; ++i) {
    if (!loop.carried[i]->type.isTrivial()) continue;
    ++chains;
    std::unordered_map<const Value*, double> times{{loop.carried[i], 0}};
    for (const Inst* step : allButTerminator(loop.body)) {
      std::optional<double> start;
      for (const Value* operand : step->operands)
        if (auto found = times.find(operand); found != times.end()) start = std::max(start.value_or(0), found->second);
      for (const Value* result : start ? ValueSpan(step->results) : ValueSpan())
        times[result] = *start + latencyOf(*step);
    }
    if (auto found = times.find(loop.next[i]); found != times.end()) wait = std::max(wait, found->second);
  }
  return wait;
}

double Costs::ofLaneAccess(const Inst& inst, size_t length) const {
  Values places;
  std::vector<Type> moved = typesOf(inst.results);
  bool isPacked = true;
  if (auto read = inst.match<op::AnyLaneRead>()) {
    places = read->subscripts;
    isPacked = read->path.back() == indexStep && inst.op != Op::LaneCount;
  } else if (auto write = inst.match<op::AnyLaneWrite>()) {
    places = write->subscripts;
    isPacked = write->path.back() == indexStep;
    moved = {write->element->type};
  } else {
    places = {inst.operands[0], inst.operands[1]};
    if (auto record = inst.match<op::LaneTapeStore>()) moved = typesOf(record->record);
    isPacked = moved.size() == 1;
  }
  if (moved.empty()) return 0;
  bool writes = inst.results.empty() || inst.is<op::AnyLaneWrite>();
  double each = (writes ? store : 0) + (!writes || inst.op == Op::LaneAdd ? load : 0);
  std::optional<int64_t> stride = laneStride(places.back());
  places.pop_back();
  if (std::ranges::any_of(places, [](const Value* place) { return laneStride(place) != 0; })) stride.reset();
  double registers = registersOf(moved.front());
  auto fields = static_cast<double>(moved.size() * length);
  if (stride == 0 && inst.op == Op::LaneAdd) return fields * (laneSum + each + registers * arithmetic);
  if (stride && std::abs(*stride) == 1 && isPacked) return fields * 2 * each * registers;
  bool isDense = stride && *stride > 0 && *stride <= widestShuffledStride && fields <= widestShuffledStride;
  if (isDense && (!writes || fields > 1) && isFullMask(inst.operands.back()))
    return fields * (each + laneShuffle) * registers;
  // Each lane moves two neighbours at once.
  return laneCountOf(moved.front()) * ((stride ? 0 : laneAddress) + std::ceil(fields / 2) * (laneMove + each));
}

double Costs::ofPlainInst(const Inst& inst) const {
  Type type = inst.results.empty() ? Type::integer() : inst.result()->type;
  bool hasLanes = type.is(TypeKind::Lanes);
  double registers = registersOf(type);
  switch (inst.op) {
  case SCALAR_OPS:
  case Op::Select:
    if (isSlowMath(inst)) {
      bool isEach = !hasLanes || rowOf(inst.as<op::Math>().function).lowering == MathLowering::Runtime;
      return isEach ? laneCountOf(type) * scalarMath : registers * vectorMath;
    }
    if (scalarOf(type).is(TypeKind::Int)) {
      if (divides(inst)) return laneCountOf(type) * (hasLanes ? integerDivision + 2 * laneMove : integerDivision);
      // Subscripts that move in step are mostly worked out as scalars.
      return hasLanes && laneStride(inst.result()) ? indexArithmetic
                                                   : registers * (hasLanes ? arithmetic : indexArithmetic);
    }
    if (divides(inst)) return hasLanes ? registers * division * vectorBits / 64 : scalarDivision;
    return registers * arithmetic;
  case Op::Extract:
  case Op::GlobalGet:
  case Op::TapeLoad: return static_cast<double>(inst.results.size()) * registers * load;
  case Op::Update:
  case Op::ArrayAppend: return registersOf(inst.operands.back()->type) * store;
  case Op::TapeStore: {
    double cost = 0;
    for (const Value* field : TapeAccess(inst).record) cost += registersOf(field->type) * store;
    return cost;
  }
  case CHECK_OPS:
  case Op::LaneSplat:
  case Op::LaneAny: return arithmetic;
  case Op::LaneGet: return laneMove;
  case Op::LaneSum:
  case Op::LaneMean:
  case Op::LaneExtreme:
  case Op::TapeAllocate: return laneSum;
  case Op::LaneTapeAllocate: return laneSum + laneCountOf(type) * 2 * laneMove;
  case Op::ArrayLiteral:
  case Op::ArrayAllocate:
  case Op::ArrayRepeat: return allocation * (inst.op == Op::ArrayRepeat ? 1 + registersOf(type.element()) : 1);
  case Op::MatrixProduct: return unknownCall;
  case Op::LaneExtract:
  case Op::LaneCount:
  case Op::LaneUpdate:
  case Op::LaneAdd:
  case Op::LaneTapeStore:
  case Op::LaneTapeLoad: return ofLaneAccess(inst, 1);
  default: return 0;
  }
}

} // namespace talus
