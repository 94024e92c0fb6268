#include "passes/opt/Loops.h"

#include "ir/Scalars.h"
#include "passes/analysis/Paths.h"

namespace talus {
namespace {

bool holdsLoop(const Block& block) {
  return std::ranges::any_of(block.insts, [](const Inst* inst) {
    return isLoop(*inst) || (inst->op == Op::If && (holdsLoop(inst->body(0)) || holdsLoop(inst->body(1))));
  });
}

} // namespace

void LoopInterior::enter(const Inst& loop) {
  ++stamp;
  auto markArguments = [&](const Inst& owner) {
    for (const Region& region : owner.regions)
      for (const Value* argument : region.front()->arguments) stamps[argument] = stamp;
  };
  markArguments(loop);
  walk(loop.body(), [&](const Inst& inst) {
    markArguments(inst);
    for (const Value* result : inst.results) stamps[result] = stamp;
  });
}

void LoopInterior::release(const Inst& inst) {
  for (const Value* result : inst.results) stamps[result] = 0;
}

bool isInnermostFor(const Inst& inst) { return inst.op == Op::For && !holdsLoop(inst.body()); }

bool canSpeculate(const Inst& inst) {
  if (inst.results.size() != 1 || inst.op == Op::WithRule) return false;
  Type type = inst.result()->type;
  if (!type.isTrivial() || type.isAggregate()) return false;
  if (inst.op != Op::Divide && inst.op != Op::Remainder) return effectOf(inst.op) == Effect::None;
  return scalarOf(type).isFloat() || integerConstant(inst.as<op::Binary>().right).value_or(0) != 0;
}

bool isSlowMath(const Inst& inst) {
  auto math = inst.match<op::Math>();
  return math && !hasTrait(math->function, MathTrait::Cheap);
}

std::optional<size_t> stoppingArm(const Inst& inst) {
  if (inst.op != Op::If || !inst.results.empty()) return std::nullopt;
  for (size_t arm : {0, 1}) {
    std::span<Inst* const> code = allButTerminator(inst.body(arm));
    auto check = code.empty() ? std::nullopt : code.back()->match<op::AnyCheck>();
    if (check && booleanConstant(check->condition) == false && allButTerminator(inst.body(1 - arm)).empty()) return arm;
  }
  return std::nullopt;
}

Value* greaterOf(Builder& builder, Value* a, Value* b) { return builder.select(builder.compare(Op::Less, a, b), b, a); }

Value* tripCount(Builder& builder, const Loop& loop) {
  Value* runs = builder.compare(Op::LessEqual, loop.begin, loop.end);
  Value* difference = builder.subtract(loop.end, loop.begin);
  return builder.select(runs, difference, builder.integer(0));
}

void guardLoop(Rewriter& rewriter, Builder& builder, Inst& inst, GuardedBody fill) {
  Loop loop(inst);
  Values initial = toValues(loop.initial);
  Values results = inst.results;
  Value* runs = builder.compare(Op::Less, loop.begin, loop.end);
  // A `repeated` loop may go, because later code makes the same checks. But `simplify` may drop those, once it sees
  // the checks that `fill` puts before the loop.
  inst.setFlag(Repeated, false);
  rewriter.replace(results, builder.ifThenElse(runs, fill, [&](Builder&) { return initial; }));
}

Inst* elementwiseUpdate(const Loop& loop, size_t carried, const ValueTable<unsigned>& uses) {
  Inst* update = loop.next[carried]->definedBy(Op::Update);
  if (!update || uses.lookup(loop.carried[carried]) != 1 || uses.lookup(update->result()) != 1) return nullptr;
  return Access(*update).base == loop.carried[carried] && elementSubscript(*update) == loop.index ? update : nullptr;
}

} // namespace talus
