// `while k < n { …; k += 1 }` and its like become `for`, whose trip count the later passes can use.
#include "passes/analysis/IntegerFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

/// A body that is only a comparison of the counter with a limit, and an `if` on it that holds the work.
struct CountingWhile {
  Inst* work;
  /// Among the carried values.
  size_t counter;
  Value* limit;
  bool countsDown;
  bool includesLimit;
};

/// What an arm of `work` leaves in a carried value, or null.
Value* nextIn(const Loop& loop, const Inst& work, size_t arm, size_t carried) {
  Value* next = loop.next[carried];
  if (next->def == &work) return work.body(arm).terminator().operands[next->index];
  const Inst* choice = next->definedBy(Op::Select);
  return choice && choice->operands[0] == loop.again ? choice->operands[1 + arm] : nullptr;
}

std::optional<CountingWhile> match(const Inst& inst, const LoopInterior& interior) {
  Loop loop(inst);
  const std::vector<Inst*>& body = loop.body.insts;
  const Inst* test = loop.again->def;
  if (body.size() < 3 || test != body[0] || (test->op != Op::Less && test->op != Op::LessEqual)) return std::nullopt;
  Inst& work = *body[1];
  if (work.op != Op::If || work.operands[0] != loop.again || work.body(1).insts.size() != 1) return std::nullopt;
  if (!std::all_of(body.begin() + 2, body.end() - 1, [](const Inst* rest) { return rest->op == Op::Select; }))
    return std::nullopt;
  for (size_t i = 0; i < loop.carried.size(); ++i) {
    Value* next = nextIn(loop, work, 0, i);
    if (nextIn(loop, work, 1, i) != loop.carried[i] || std::count(body.begin(), body.end(), next->def) != 0)
      return std::nullopt;
  }
  bool countsDown = interior.isInvariant(test->operands[0]);
  Value* counter = test->operands[countsDown ? 1 : 0];
  Value* limit = test->operands[countsDown ? 0 : 1];
  if (counter->def || !counter->type.is(TypeKind::Int) || interior.isInvariant(counter) || !interior.isInvariant(limit))
    return std::nullopt;
  Offset step(nextIn(loop, work, 0, counter->index));
  if (step.base != counter || step.constant != (countsDown ? -1 : 1)) return std::nullopt;
  return CountingWhile{&work, counter->index, limit, countsDown, test->op == Op::LessEqual};
}

/// `value + 1`, but `Int.max` stays.
Value* successor(Builder& builder, Value* value) {
  return greaterOf(builder, value, builder.add(value, builder.integer(1)));
}

/// `value - 1`, but `Int.min` stays.
Value* predecessor(Builder& builder, Value* value) {
  Value* below = builder.add(value, builder.integer(-1));
  return builder.select(builder.compare(Op::Less, below, value), below, value);
}

/// A limit that is included moves outwards by one. It cannot only where the `while` would never end.
/// The counter stays a carried value, which `canonicalize-loops` then derives from the index.
void makeCounted(Builder& builder, Inst& inst, const CountingWhile& counting) {
  Loop loop(inst);
  Value* begin = loop.initial[counting.counter];
  Value* end = counting.limit;
  if (counting.includesLimit) end = counting.countsDown ? predecessor(builder, end) : successor(builder, end);
  if (counting.countsDown) std::swap(begin, end);
  Values next;
  for (size_t i = 0; i < loop.carried.size(); ++i) next.push_back(nextIn(loop, *counting.work, 0, i));
  Block& body = counting.work->body(0);
  body.terminator().operands = std::move(next);
  builder.function->addArgument(body, Type::integer());
  append(body.arguments, loop.carried);
  for (size_t i = 0; i < body.arguments.size(); ++i) body.arguments[i]->index = static_cast<unsigned>(i);
  inst.op = Op::For;
  inst.operands.insert(inst.operands.begin(), {begin, end});
  inst.regions = {{&body}};
}

} // namespace

bool countLoops(Function& function, EffectAnalysis&) {
  bool changed = false;
  LoopInterior interior;
  ValueTable<unsigned> uses = countUses(function);
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    if (inst.op != Op::While) return true;
    interior.enter(inst);
    std::optional<CountingWhile> counting = match(inst, interior);
    // The test may serve only the `if`, the selects and the `yield`.
    if (!counting || uses.lookup(Loop(inst).again) != inst.body().insts.size() - 1) return true;
    makeCounted(builder, inst, *counting);
    changed = true;
    return true;
  });
  return changed;
}

} // namespace talus
