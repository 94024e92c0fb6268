// An array that is made and dropped in each iteration, always with the same count, is made once and carried instead.
//
//   for %i in 0 ..< %n {                  for %i in 0 ..< %n (%a = array_allocate %m) {
//     %a = array_allocate %m                %b = update [initializes] %a[0], %x
//     %b = update [initializes] …    =>     …
//     …                                     yield %b
//   }                                     }
//
// Only for an array of scalars that is changed in place and never leaves the body. An `array_repeat` is filled anew.
#include "ir/edit/Results.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <unordered_map>

namespace talus {
namespace {

/// Groups the versions of each new array in a loop's body, which share one buffer if every update is in place.
class Buffers {
public:
  explicit Buffers(const Block& body) {
    trace(body, true);
    for (const Value* yielded : body.outputs()) lose(yielded);
  }

  /// The last version in the body's own block; or null if the buffer may leave the body or change its count.
  Value* lastVersion(const Value* array) const {
    const Buffer* buffer = bufferOf(array);
    return buffer && !buffer->isLost ? buffer->last : nullptr;
  }

private:
  struct Buffer {
    Value* last;
    bool isLost = false;
  };

  Buffer* bufferOf(const Value* version) const {
    auto found = versions.find(version);
    return found == versions.end() ? nullptr : found->second;
  }

  void lose(const Value* version) {
    if (Buffer* buffer = bufferOf(version)) buffer->isLost = true;
  }

  void passOn(const Value* version, Value* next, bool isInBody) {
    Buffer* buffer = bufferOf(version);
    if (!buffer) return;
    versions[next] = buffer;
    if (isInBody) buffer->last = next;
  }

  /// Two values that flow to one result must share a buffer.
  void meet(const Value* one, const Value* other, Value* result, bool isInBody) {
    if (bufferOf(one) == bufferOf(other)) return passOn(one, result, isInBody);
    lose(one);
    lose(other);
  }

  void trace(const Block& block, bool isInBody) {
    for (const Inst* inst : block.insts) {
      if (inst->op == Op::If) {
        Choice choice(*inst);
        for (const Block* arm : choice.arms) trace(*arm, false);
        for (Value* result : inst->results)
          meet(choice.yielded(0, result), choice.yielded(1, result), result, isInBody);
      } else if (isLoop(*inst)) {
        Loop loop(*inst);
        for (size_t i = 0; i < loop.carried.size(); ++i) passOn(loop.initial[i], loop.carried[i], false);
        trace(loop.body, false);
        for (Value* result : inst->results)
          meet(loop.carried[result->index], loop.next[result->index], result, isInBody);
      } else if (inst->op != Op::Yield) {
        tracePlain(*inst, isInBody);
      }
    }
  }

  void tracePlain(const Inst& inst, bool isInBody) {
    const Value* changed = changedInPlace(inst);
    if (changed) passOn(changed, inst.result(), isInBody);
    for (size_t i = 0; i < inst.operands.size(); ++i)
      if (inst.operands[i] != changed && consumesOperand(inst, i)) lose(inst.operands[i]);
    if (isInBody && requestedCount(inst)) versions[inst.result()] = &buffers.emplace_back(Buffer{inst.result()});
  }

  std::deque<Buffer> buffers;
  std::unordered_map<const Value*, Buffer*> versions;
};

/// The count, or 0 where the allocation would not have happened. It is pure, so it can leave an outer loop too.
Value* safeCount(Builder& before, const op::For& loop, Value* count) {
  Value* zero = before.integer(0);
  Value* runs = before.compare(Op::Less, loop.begin, loop.end);
  return before.select(runs, greaterOf(before, zero, count), zero);
}

Value* refill(Builder& builder, Value* array, const op::ArrayRepeat& repeat) {
  auto setElement = [&](Builder& body, Value* index, Values carried) {
    return Values{body.withElement(carried[0], index, repeat.element)};
  };
  return builder.forLoop(builder.integer(0), repeat.count, {&array, 1}, setElement).front();
}

bool reuseIn(Builder& before, Inst& loop, LoopInterior& interior, Rewriter& rewriter) {
  interior.enter(loop);
  Buffers buffers(loop.body());
  Block newBody;
  Builder inside = before.in(newBody);
  bool changed = false;
  for (Inst* inst : loop.body().insts) {
    Value* count = requestedCount(*inst);
    Value* last = count ? buffers.lastVersion(inst->result()) : nullptr;
    if (!last || !last->type.element().isTrivial() || last->type.element().isAggregate() ||
        !interior.isInvariant(count)) {
      inside.insert(*inst);
      continue;
    }
    before.location = inside.location = inst->location;
    Value* initial = before.allocate(last->type, safeCount(before, loop.as<op::For>(), count));
    Carried array = addCarried(*before.function, loop, initial);
    setNext(loop, array.position, last);
    auto repeat = inst->match<op::ArrayRepeat>();
    rewriter.replace(inst->result(), repeat ? refill(inside, array.argument, *repeat) : array.argument);
    changed = true;
  }
  loop.body().insts = std::move(newBody.insts);
  return changed;
}

} // namespace

bool reuseArrays(Function& function, EffectAnalysis& effects) {
  // Each round takes the arrays out of one more level of loops.
  constexpr unsigned mostLevels = 3;
  unsigned level = 0;
  for (; level < mostLevels; ++level) {
    bool changed = false;
    LoopInterior interior;
    Rewriter rewriter(function);
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (inst.op == Op::For) changed |= reuseIn(builder, inst, interior, rewriter);
      return true;
    });
    if (!changed) break;
    rewriter.applyReplacements();
    hoistInvariants(function, effects);
  }
  return level > 0;
}

} // namespace talus
