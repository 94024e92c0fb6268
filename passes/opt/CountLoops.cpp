// Turns `while k < n { …; k += 1 }` and its like into a `for`, whose trip count the later passes can use.
//
//   while (%k = %start) {
//     %again = less %k, %n                     for %i in %start ..< %n (%k = %start) {
//     %next = if %again {                        …
//       …; yield (add %k, 1)             =>      yield (add %k, 1)
//     } else { yield %k }                      }
//     yield %again, %next
//   }
//
// The counter must rise or fall by 1 towards an invariant limit. It stays a carried value, which `canonicalize-loops`
// then derives from the index.
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Affine.h"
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
  if (next->def == &work) return Choice(work).yielded(arm, next);
  auto select = next->match<op::Select>();
  if (!select || select->condition != loop.again) return nullptr;
  return arm == 0 ? select->ifTrue : select->ifFalse;
}

/// The body must be the test, the `if`, any `select`s that `simplify` made of that one's results, and the `yield`.
std::optional<CountingWhile> matchCounting(const Inst& inst, const LoopInterior& interior) {
  Loop loop(inst);
  const std::vector<Inst*>& body = loop.body.insts;
  const Inst* test = loop.again->def;
  if (body.size() < 3 || test != body[0] || (test->op != Op::Less && test->op != Op::LessEqual)) return std::nullopt;
  Inst& work = *body[1];
  if (work.op != Op::If || Choice(work).condition != loop.again || work.body(1).insts.size() != 1) return std::nullopt;
  if (!std::all_of(body.begin() + 2, body.end() - 1, [](const Inst* rest) { return rest->op == Op::Select; }))
    return std::nullopt;
  // The last pass must change nothing. The others must yield no result of the test, the `if` or the selects, which go.
  for (size_t i = 0; i < loop.carried.size(); ++i) {
    Value* next = nextIn(loop, work, 0, i);
    if (nextIn(loop, work, 1, i) != loop.carried[i] || std::count(body.begin(), body.end(), next->def) != 0)
      return std::nullopt;
  }
  auto [smaller, greater] = test->as<op::Binary>();
  bool countsDown = interior.isInvariant(smaller);
  Value* counter = countsDown ? greater : smaller;
  Value* limit = countsDown ? smaller : greater;
  if (counter->def || !counter->type.is(TypeKind::Int) || interior.isInvariant(counter) || !interior.isInvariant(limit))
    return std::nullopt;
  size_t position = loop.positionOf(counter);
  Offset step(nextIn(loop, work, 0, position));
  if (step.base != counter || step.constant != (countsDown ? -1 : 1)) return std::nullopt;
  return CountingWhile{&work, position, limit, countsDown, test->op == Op::LessEqual};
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

/// Turns the `while` into a `for`, whose body is the working arm. A limit that is included moves outwards by one, which
/// would overflow only where the `while` never ends.
void makeCounted(Builder& builder, Inst& inst, const CountingWhile& counting) {
  Loop loop(inst);
  Value* begin = loop.initial[counting.counter];
  Value* end = counting.limit;
  if (counting.includesLimit) end = counting.countsDown ? predecessor(builder, end) : successor(builder, end);
  if (counting.countsDown) std::swap(begin, end);
  Values next;
  for (size_t i = 0; i < loop.carried.size(); ++i) next.push_back(nextIn(loop, *counting.work, 0, i));
  Block& body = counting.work->body(0);
  body.outputs() = std::move(next);
  Value* index = builder.function->addArgument(body, Type::integer());
  setArguments(body, joined({&index, 1}, loop.carried));
  inst.become(op::For{begin, end, loop.initial});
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
    std::optional<CountingWhile> counting = matchCounting(inst, interior);
    // The test may serve only the `if`, the selects and the `yield`.
    if (!counting || uses.lookup(Loop(inst).again) != inst.body().insts.size() - 1) return true;
    makeCounted(builder, inst, *counting);
    changed = true;
    return true;
  });
  return changed;
}

} // namespace talus
