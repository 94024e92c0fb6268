#include "passes/vectorize/Dependences.h"

#include "support/Format.h"

namespace talus::vectorize {
namespace {

/// Each version must come from just one earlier version and something else.
Dependence asReduction(const Inst& loop, size_t position, const Uses& uses) {
  std::vector<const Inst*> steps;
  bool hasSum = false;
  std::optional<MathFunction> extreme;
  auto step = [&](const UseSite& use, Values& versions) {
    const Inst& inst = *use.user;
    if (inst.op == Op::Add || (inst.op == Op::Subtract && use.operand == 0)) {
      if (!inst.has(Reassociate) && !inst.result()->type.is(TypeKind::Int)) return false;
      hasSum = true;
    } else if (auto math = inst.match<op::Math>()) {
      // Only `max(best, x)` passes a NaN over wherever it stands, so that the order does not matter.
      bool isExtreme = math->function == MathFunction::Min || math->function == MathFunction::Max;
      if (!isExtreme || extreme.value_or(math->function) != math->function) return false;
      if (use.operand != 0 && !inst.result()->type.is(TypeKind::Int)) return false;
      extreme = math->function;
    } else if (inst.op != Op::Select) {
      return false;
    }
    steps.push_back(&inst);
    versions.push_back(inst.result());
    return true;
  };
  std::optional<Values> versions = followVersions(loop, position, uses, step);
  auto takesOneVersion = [&](const Inst* inst) {
    return std::ranges::count(steps, inst) == (inst->op == Op::Select ? 2 : 1);
  };
  if (!versions || (hasSum && extreme) || !std::ranges::all_of(steps, takesOneVersion)) return {};
  return {Role::Reduction, *versions, extreme};
}

Dependence asShared(const Inst& loop, size_t position, const Uses& uses, const LoopInterior& interior) {
  std::optional<CarriedArray> array = followCarriedArray(loop, position, uses);
  std::optional<Separation> separation = array ? separate(loop, interior, array->accesses) : std::nullopt;
  if (!separation) return {};
  Dependence shared{.role = Role::Shared, .versions = array->versions, .separation = *separation};
  for (const ElementAccess& access : array->accesses) {
    if (access.kind != ElementAccess::Reads) continue;
    const Value* source = access.inst->result();
    while (source->definedBy(Op::Extract)) source = Access(*source->def).base;
    shared.isRead = true;
    shared.isReadBack |= source != Loop(loop).carried[position];
  }
  return shared;
}

} // namespace

std::vector<Dependence> findDependences(const Inst& loop, const Uses& uses) {
  LoopInterior interior;
  interior.enter(loop);
  std::vector<Dependence> dependences;
  for (const Value* result : loop.results) {
    if (result->type.isArray())
      dependences.push_back(asShared(loop, result->index, uses, interior));
    else if (result->type.isFloat() || result->type.is(TypeKind::Int))
      dependences.push_back(asReduction(loop, result->index, uses));
    else
      dependences.emplace_back();
  }
  return dependences;
}

std::string onLineOf(const Inst& inst) { return inst.location ? format(" on line {}", inst.location.line()) : ""; }

} // namespace talus::vectorize
