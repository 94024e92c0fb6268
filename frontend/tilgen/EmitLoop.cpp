// Loops. A `for` statement becomes a `for` instruction unless a jump leaves it.
#include "frontend/tilgen/FunctionEmitter.h"

#include <limits>

namespace talus::tilgen {
namespace {

/// The fields of the library's ranges.
constexpr int lowerBoundField = 0;
constexpr int upperBoundField = 1;

bool isIntRange(const ast::Type& type, std::string_view symbol) {
  return type.is(ast::TypeKind::Nominal) && type.decl->symbol == symbol && type.decl->fields.size() == 2 &&
         (type.arguments.empty() || type.arguments[0]->is(ast::TypeKind::Int));
}
bool isClosedRange(const ast::Type& type) { return isIntRange(type, library::closedRange.path); }
bool isRange(const ast::Type& type) { return isIntRange(type, library::range.path) || isClosedRange(type); }

/// The `range` of `range.reversed()`, or null.
const ast::Expr* reversedRange(const ast::Expr& sequence) {
  const auto* call = sequence.as<ast::CallExpr>();
  if (!call || !call->self || !isRange(*call->self->type)) return nullptr;
  const ast::FuncDecl& callee = *call->callee.decl;
  return callee.name == library::sequenceReversed.name && callee.module->isCore() ? call->self : nullptr;
}

} // namespace

Value* FunctionEmitter::evaluateSlots(const ast::LoopStmt& loop) {
  if (!loop.checkpointSlots) return nullptr;
  Locating here(*this, loop.checkpointSlots->location);
  Value* slots = emit(*loop.checkpointSlots);
  builder.check(builder.compare(Op::Less, builder.integer(0), slots),
                "'@checkpoint' needs at least 1 slot, but was given {}", {&slots, 1});
  return slots;
}

/// Marks the loop whose back edge is about to be emitted. One that never repeats is no loop, and gets no mark.
void FunctionEmitter::markCheckpoint(Block& body, Value* slots) {
  if (slots && isReachable) builder.atStartOf(body).create(op::Checkpoint{slots});
}

void FunctionEmitter::emitWhile(const ast::WhileStmt& loop, Label& done) {
  Value* slots = evaluateSlots(loop);
  Label header = makeLabel(), latch = makeLabel();
  jumpTargets[&loop].onContinue = &latch;
  jump(header);
  startBlock(header);
  emitConditions(loop.conditions, done);
  emitBlock(*loop.body);
  continueAt(latch);
  markCheckpoint(*header.block, slots);
  jump(header);
}

void FunctionEmitter::emitRepeat(const ast::RepeatStmt& loop, Label& done) {
  Value* slots = evaluateSlots(loop);
  Label header = makeLabel(), latch = makeLabel();
  jumpTargets[&loop].onContinue = &latch;
  jump(header);
  startBlock(header);
  emitBlock(*loop.body);
  continueAt(latch);
  require(emit(*loop.condition), done);
  markCheckpoint(*header.block, slots);
  jump(header);
}

FunctionEmitter::Iteration FunctionEmitter::evaluateSequence(const ast::ForStmt& loop) {
  const ast::Expr* reversed = reversedRange(*loop.sequence);
  const ast::Expr& sequence = reversed ? *reversed : *loop.sequence;
  Value* value = emit(sequence);
  if (!isRange(*sequence.type)) {
    bind(*loop.walked, value);
    Value* count = value->type.isArray() ? builder.count(value) : emit(*loop.count);
    return {.begin = builder.integer(0), .end = count};
  }
  Iteration range{.begin = builder.extract(value, {lowerBoundField}),
                  .end = builder.extract(value, {upperBoundField}),
                  .isReversed = reversed != nullptr,
                  .isRange = true,
                  .isClosed = isClosedRange(*sequence.type)};
  if (range.isClosed) range.end = builder.add(range.end, builder.integer(1));
  return range;
}

Value* FunctionEmitter::elementAt(const ast::ForStmt& loop, const Iteration& iteration, Value* index) {
  if (iteration.isRange) return index;
  if (loop.walked->type->is(ast::TypeKind::Array)) return builder.elementAt(readVariable(*loop.walked), index);
  bind(*loop.offset, index);
  return emit(*loop.element);
}

// Whether a jump leaves the loop shows only once its body is emitted, so the body's blocks are set aside until then.
void FunctionEmitter::emitFor(const ast::ForStmt& loop, Label& done) {
  Value* slots = evaluateSlots(loop);
  Iteration iteration = evaluateSequence(loop);
  Block* before = builder.block;
  bool isEntered = isReachable;

  Region body;
  Region* outer = std::exchange(region, &body);
  loopIsLeft.push_back(false);
  Label entry = makeLabel({Type::integer()}), next = makeLabel();
  entry.isReached = isEntered;
  jumpTargets[&loop].onContinue = &next;
  startBlock(entry);
  match(*loop.pattern, elementAt(loop, iteration, entry.block->arguments[0]), &next);
  if (loop.guard) require(emit(*loop.guard), next);
  emitBlock(*loop.body);
  continueAt(next);
  markCheckpoint(*entry.block, slots);
  Block* latch = isReachable ? builder.block : nullptr;
  bool isLeft = loopIsLeft.back();
  loopIsLeft.pop_back();
  region = outer;

  builder.block = before;
  isReachable = isEntered;
  if (!isEntered) return;
  if (isLeft || !latch)
    finishLoopWithExits(iteration, body, latch, done);
  else
    finishCountedLoop(iteration, std::move(body), *latch);
}

void FunctionEmitter::finishCountedLoop(const Iteration& iteration, Region body, Block& latch) {
  // One past the largest `Int` wraps to the smallest, and the `for` would then not run at all.
  if (iteration.isClosed)
    builder.check(builder.compare(Op::NotEqual, iteration.end, builder.integer(std::numeric_limits<int64_t>::min())),
                  "a loop cannot run up to the largest Int");
  builder.in(latch).yield({});
  Flags flags = iteration.isReversed ? Reversed : 0;
  builder.create({op::For{iteration.begin, iteration.end}, flags})->regions.push_back(std::move(body));
}

/// Counts with plain branches. The header takes the next index, or in a reversed loop one more than that.
void FunctionEmitter::finishLoopWithExits(const Iteration& iteration, const Region& body, Block* latch, Label& done) {
  Label header = makeLabel({Type::integer()});
  Value *bound = header.block->arguments[0], *index = body.front()->arguments[0];
  jump(header, {iteration.isReversed ? iteration.end : iteration.begin});
  startBlock(header);
  Op test = iteration.isClosed ? Op::NotEqual : Op::Less;
  Value* goesOn = iteration.isReversed ? builder.compare(test, iteration.begin, bound)
                                       : builder.compare(test, bound, iteration.end);
  Value* first = iteration.isReversed ? builder.subtract(bound, builder.integer(1)) : bound;
  terminate(op::CondBranch{goesOn}, {{body.front(), {first}}, edgeTo(done)});
  region->insert(region->end(), body.begin(), body.end());
  if (!latch) return;
  builder.block = latch;
  jump(header, {iteration.isReversed ? index : builder.add(index, builder.integer(1))});
}

} // namespace talus::tilgen
